"""The engine for a running project: refit now and then, and rescore a few tasks after every vote."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from relabel.aggregation.auto import fit
from relabel.aggregation.auto.crowd import Crowd
from relabel.aggregation.problem import Problem
from relabel.annotators import Annotators
from relabel.priority import Evidence, find_strategy
from relabel.states import Verdicts, judge, with_gold
from relabel.votes import NO_LABEL, Floats, Ints, Votes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Scores(Verdicts):
    priority: Floats  # (T,) non-negative; higher is asked first


@dataclass(frozen=True, eq=False)
class Scorer:
    """What a refit learned, apart from the per-task context. Its size doesn't depend on the number of tasks.

    A task's context is its K log prior probabilities, then the model uncertainty that the paper's strategies use.
    """

    strategy: str
    crowd: Crowd
    annotators: Annotators
    class_prior: Floats  # (K,) for Evidence
    usual_context: Floats  # (K + 1,) stands in for that of a task that the fit never saw

    @classmethod
    def untrained(cls, n_classes: int, strategy: str = "auto") -> "Scorer":
        nobody = Annotators(np.zeros(0, dtype=int), np.zeros(0))
        uniform = np.full(n_classes, 1 / n_classes)
        return cls(strategy, Crowd.untrained(n_classes), nobody, uniform, _usual_context(uniform))

    @property
    def context_width(self) -> int:
        return len(self.usual_context)

    def score(self, votes: Votes, context: Floats, gold: Ints | None = None) -> Scores:
        """Score any tasks from all of their votes and their rows of context; NaN for a task that the fit never saw.

        Annotators keep the codes of the refit. Higher codes are newcomers.
        """
        context = np.where(np.isnan(context), self.usual_context, context)
        verdicts = judge(self.crowd.posterior(votes, context[:, :-1]), votes.counts, gold)
        evidence = Evidence(votes.counts, verdicts.proba, self.class_prior, context[:, -1])
        strategy = find_strategy(self.strategy)
        return Scores(**vars(verdicts), priority=strategy.non_negative(strategy.score(evidence)))

    def confusion(self, annotator: int) -> Floats:
        """(K, K) the chance of each answer (column) for each true class (row)."""
        return self.crowd.confusion(annotator)

    def to_bytes(self) -> bytes:
        arrays = self.crowd.to_arrays() | vars(self.annotators)
        arrays |= {"strategy": self.strategy, "class_prior": self.class_prior, "usual_context": self.usual_context}
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Scorer":
        saved = dict(np.load(io.BytesIO(data), allow_pickle=False))
        annotators = Annotators(saved["n_labels"], saved["accuracy"])
        crowd = Crowd.from_arrays(saved)
        return cls(str(saved["strategy"]), crowd, annotators, saved["class_prior"], saved["usual_context"])


def refit(
    votes: Votes, features: "pd.DataFrame | None", gold: Ints | None, strategy: str = "auto", seed: int = 0
) -> tuple[Scorer, Floats]:
    """Fit on the whole project. Returns the scorer and the (T, scorer.context_width) context to keep with the tasks."""
    if votes.n_tasks == 0:
        return Scorer.untrained(votes.n_classes, strategy), np.zeros((0, votes.n_classes + 1))
    problem = Problem(votes, np.full(votes.n_tasks, NO_LABEL) if gold is None else gold, features, seed)
    crowd, prior = fit(problem)
    class_prior, model_uncertainty = find_strategy(strategy).learn(problem)
    annotators = Annotators.against(votes, with_gold(crowd.posterior(votes, prior), problem.gold))
    scorer = Scorer(strategy, crowd, annotators, class_prior, _usual_context(np.exp(prior).mean(axis=0)))
    return scorer, np.column_stack([np.broadcast_to(prior, votes.counts.shape), model_uncertainty])


def _usual_context(class_shares: Floats) -> Floats:
    """A forest that hasn't seen a task is as unsure of it as it can be."""
    return np.append(np.log(class_shares), 1 - 1 / len(class_shares))
