"""A project played out under the real engine and policy, without Label Studio."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from relabel.live import Scorer, Scores, refit
from relabel.policy import MAX_BUDGET, OPTIONAL, Policy, Reason, Tally, allowance, rank, reason_for
from relabel.votes import NO_LABEL, Bools, Floats, Ints, Votes

ROUND_SHARE = 0.04  # Of all tasks, get a vote between two rescorings: about a window's worth.
# A refit is due when the votes have grown by this factor. The service refits sooner, which would take hours here.
REFIT_GROWTH, REFIT_GROWTH_WITH_FEATURES = 1.06, 1.15

# From the tasks that want a vote, most wanted first, to the pairs of task and annotator that get one in this round.
Assign = Callable[[list[int]], list[tuple[int, int]]]


@dataclass(frozen=True, eq=False)
class Moment:
    votes: Votes  # In time order
    scorer: Scorer
    context: Floats
    scores: Scores
    tally: Tally


@dataclass(eq=False)
class Project:
    """`answers` and `gold` may be changed between two moments."""

    answers: Ints  # (T, A) what each annotator would say; NO_LABEL where they can't be asked
    n_classes: int
    rng: np.random.Generator
    features: pd.DataFrame | None = None
    policy: Policy = field(default_factory=lambda: Policy(budget=MAX_BUDGET))
    gold: Ints | None = None

    def __post_init__(self) -> None:
        self.seen = np.zeros(self.answers.shape, dtype=bool)
        self.cast: list[tuple[int, int, int]] = []
        self.order = self.rng.permutation(len(self.answers)).tolist()

    @classmethod
    def of(cls, pool: Votes, rng: np.random.Generator, features: pd.DataFrame | None = None) -> "Project":
        answers = np.full((pool.n_tasks, pool.n_annotators), NO_LABEL, dtype=np.int16)
        answers[pool.task, pool.annotator] = pool.label
        return cls(answers, pool.n_classes, rng, features)

    @property
    def available(self) -> Bools:
        return (self.answers != NO_LABEL) & ~self.seen

    def play(self, assign: Assign | None = None) -> Iterator[Moment]:
        """Until the policy wants no more votes."""
        scorer, fitted_at = Scorer.untrained(self.n_classes), 0
        context = np.full((len(self.answers), scorer.context_width), np.nan)
        growth = REFIT_GROWTH if self.features is None else REFIT_GROWTH_WITH_FEATURES
        while True:
            task, annotator, label = np.array(self.cast, dtype=np.int64).reshape(-1, 3).T
            votes = Votes(task, annotator, label, *self.answers.shape, self.n_classes)
            if len(votes) > growth * fitted_at:
                (scorer, context), fitted_at = refit(votes, self.features, self.gold), len(votes)
            scores = scorer.score(votes, context, self.gold)
            tally, queue = self._decide(votes, scores)
            yield Moment(votes, scorer, context, scores, tally)
            if not (pairs := (assign or self._anyone)(queue)):
                return
            for pair in pairs:
                self.seen[pair] = True
                self.cast.append((*pair, self.answers[pair]))

    def _decide(self, votes: Votes, scores: Scores) -> tuple[Tally, list[int]]:
        n, priority, spent = votes.per_task.tolist(), scores.priority.tolist(), len(votes)
        facts = zip(scores.state.tolist(), n, n, (~self.available.any(axis=1)).tolist(), strict=True)
        reasons = [reason_for(self.policy, *fact) for fact in facts]
        first = [task for task in self.order if reasons[task] == Reason.FIRST_LABEL]
        p = scores.confidence[scores.label != NO_LABEL]
        tally = Tally(len(n), len(p), spent, len(first), float(p.sum()), float(p @ (1 - p)))
        allowed = allowance(self.policy, spent, tally)
        repeats = [task for task in self.order if reasons[task] in OPTIONAL and allowed.grants(reasons[task])]
        repeats = sorted(repeats, key=lambda task: -rank(self.policy, priority[task], n[task]))[: allowed.room]
        return tally, repeats[: allowed.early] + first + repeats[allowed.early :]

    def _anyone(self, queue: list[int]) -> list[tuple[int, int]]:
        tasks = queue[: max(round(ROUND_SHARE * len(self.answers)), 1)]
        luck = self.rng.random((len(tasks), self.answers.shape[1])) + self.available[tasks]
        return list(zip(tasks, luck.argmax(axis=1).tolist(), strict=True))
