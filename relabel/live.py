"""The engine for a running project: refit now and then, and rescore a few tasks after every vote."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from relabel.aggregation.auto import Crowd, fit
from relabel.aggregation.problem import Problem
from relabel.annotators import Annotators
from relabel.numerics import normalize
from relabel.priority import Evidence, find_strategy
from relabel.states import Verdicts, judge
from relabel.votes import NO_LABEL, Floats, Ints, Votes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Scores(Verdicts):
    priority: Floats  # (T,) non-negative; higher is asked first


@dataclass(frozen=True, eq=False)
class Scorer:
    """What a refit learned, apart from the per-task context. Its size doesn't depend on the number of tasks."""

    strategy: str
    crowd: Crowd
    annotators: Annotators
    class_prior: Floats  # (K,) for Evidence

    @classmethod
    def untrained(cls, n_classes: int, strategy: str = "auto") -> "Scorer":
        crowd = Crowd.untrained(n_classes)
        return cls(strategy, crowd, Annotators(np.zeros(0, dtype=int), np.zeros(0)), crowd.class_prior)

    @property
    def context_width(self) -> int:
        return len(self.class_prior) + 1

    def score(self, votes: Votes, context: Floats, gold: Ints | None = None) -> Scores:
        """Score any tasks from all of their votes and their rows of context; NaN for a task that the fit never saw.

        Annotators keep the codes of the refit. Higher codes are newcomers.
        """
        context = np.where(np.isnan(context), np.append(self.crowd.class_prior, 0.5), context)
        verdicts = judge(self.crowd.posterior(votes, context[:, :-1]), votes.counts, gold)
        evidence = Evidence(votes.counts, verdicts.proba, self.class_prior, context[:, -1])
        strategy = find_strategy(self.strategy)
        return Scores(**vars(verdicts), priority=strategy.non_negative(strategy.score(evidence)))

    def confusion(self, annotator: int) -> Floats:
        """(K, K) the chance of each answer (column) for each true class (row)."""
        skill, eye = self.crowd.skill[min(annotator, len(self.crowd.skill) - 1)], np.eye(len(self.class_prior))
        return normalize(skill * eye + (1 - skill) * normalize(1 - eye))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(
            buffer,
            self.strategy,
            self.crowd.class_prior,
            self.crowd.skill,
            *vars(self.annotators).values(),
            self.class_prior,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Scorer":
        a = list(np.load(io.BytesIO(data), allow_pickle=False).values())
        return cls(str(a[0]), Crowd(a[1], a[2]), Annotators(a[3], a[4]), a[5])


def refit(
    votes: Votes, features: "pd.DataFrame | None", gold: Ints | None, strategy: str = "auto", seed: int = 0
) -> tuple[Scorer, Floats]:
    """Fit on the whole project. Returns the scorer and the (T, scorer.context_width) context to keep with the tasks."""
    problem = Problem(votes, np.full(votes.n_tasks, NO_LABEL) if gold is None else gold, features, seed)
    crowd, prior = fit(problem)
    class_prior, model_uncertainty = find_strategy(strategy).learn(problem)
    proba = judge(crowd.posterior(votes, prior), votes.counts, gold).proba
    scorer = Scorer(strategy, crowd, Annotators.against(votes, proba), class_prior)
    return scorer, np.column_stack([prior, model_uncertainty])
