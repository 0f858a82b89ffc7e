"""Expectation maximization for either model of the team."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from relabel.aggregation.auto.confusion import ConfusionModel
from relabel.aggregation.auto.prior import CLASS_SHRINK
from relabel.aggregation.auto.skill import SkillModel
from relabel.aggregation.problem import Problem
from relabel.numerics import normalize, softmax, softmax_and_log_total
from relabel.votes import NO_LABEL, Bools, Floats, Votes

Model = TypeVar("Model", SkillModel, ConfusionModel)

GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples fall evenly in [0, 1), in step with no pattern in the tasks' order.


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Model]):
    """A model with S hidden states per task: K for the plain one, 2K for the detailed one."""

    model: Model
    shift: Floats  # (S,) what EM has added to the log prior of each state

    def before(self, prior: Floats) -> Floats:
        """The states' log weights before any vote, from the (T, K) or (1, K) log prior of the classes."""
        return np.tile(prior, len(self.shift) // prior.shape[1]) + self.shift

    def after(self, votes: Votes, prior: Floats) -> Floats:
        """(T, S) log Pr(state, the task's votes), less a constant per task."""
        scores = self.model.evidence(votes)
        scores += self.before(prior)
        return scores


class EM:
    def __init__(self, problem: Problem, prior: Floats) -> None:
        self.votes, self.prior = problem.votes, prior
        self.known = problem.known.astype(float)
        self.gold_tasks = np.flatnonzero(problem.gold != NO_LABEL)
        self.gold = problem.gold[self.gold_tasks]

    def run(self, fitted: Fitted[Model], rounds: int) -> Fitted[Model]:
        for _ in range(rounds):
            proba = softmax(self._after(fitted, self.votes))
            fitted = Fitted(fitted.model.estimate(self.votes, proba), self._shift(fitted, proba))
        return fitted

    def held_out_likelihood(self, fitted: Fitted[Model]) -> float:
        """Log likelihood of each half of the tasks' votes, with the annotators estimated on the other half."""
        proba = softmax(self._after(fitted, self.votes))
        log_before = softmax_and_log_total(fitted.before(self.prior))[1]
        total = 0.0
        for (tasks, test), (_, train) in zip(self._halves, self._halves[::-1], strict=True):
            model = fitted.model.estimate(train, proba)
            log_after = softmax_and_log_total(self._after(Fitted(model, fitted.shift), test))[1]
            total += float((log_after - log_before) @ tasks) + model.constant(test)
        return total

    @cached_property
    def _halves(self) -> list[tuple[Bools, Votes]]:
        first = np.arange(self.votes.n_tasks) * GOLDEN_RATIO % 1 < 0.5
        return [(tasks, self.votes.select(np.flatnonzero(tasks[self.votes.task]))) for tasks in (first, ~first)]

    def _after(self, fitted: Fitted[Model], votes: Votes) -> Floats:
        scores = fitted.after(votes, self.prior)
        if len(self.gold):
            state_class = np.arange(scores.shape[1]) % votes.n_classes
            scores[self.gold_tasks] += np.where(state_class == self.gold[:, None], 0.0, -np.inf)
        return scores

    def _shift(self, fitted: Fitted[Model], proba: Floats) -> Floats:
        """Move the prior of each class, and that of being hard, by the tasks found over the tasks expected."""
        n_classes, before = self.votes.n_classes, softmax(fitted.before(self.prior))
        expected = (self.known @ before if len(before) > 1 else self.known.sum() * before[0]).reshape(-1, n_classes)
        found = (self.known @ proba).reshape(-1, n_classes)
        by_class = normalize(found.sum(axis=0) + CLASS_SHRINK) / normalize(expected.sum(axis=0))
        by_hardness = (found.sum(axis=1) + 1) / (expected.sum(axis=1) + 1)
        return fitted.shift + np.log(np.outer(by_hardness, by_class)).ravel()
