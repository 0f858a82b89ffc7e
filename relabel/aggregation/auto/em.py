"""Expectation maximization for either model of the team."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from scipy.special import expit

from relabel.aggregation.auto.confusion import ConfusionModel
from relabel.aggregation.auto.prior import CLASS_SHRINK
from relabel.aggregation.auto.skill import SkillModel
from relabel.numerics import by_column, normalize, softmax, softmax_and_log_total
from relabel.votes import NO_LABEL, Bools, Floats, Ints, Votes

Model = TypeVar("Model", SkillModel, ConfusionModel)

GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples fall evenly in [0, 1), in step with no pattern in the tasks' order.


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Model]):
    model: Model
    shift: Floats  # (S,) what EM has added to the log prior of each state

    @classmethod
    def start(cls, model: Model, hard_share: float, class_shift: Floats) -> "Fitted[Model]":
        return cls(model, np.add.outer(np.log([1 - hard_share, hard_share]), class_shift).ravel())

    def posterior(self, votes: Votes, prior: Floats) -> Floats:
        """(T, K)"""
        clear, hard = np.hsplit(softmax(self.after(votes, prior)), 2)
        return clear + hard

    def confusion(self, annotator: int) -> Floats:
        """(K, K) over clear and hard tasks together. Each hard state is equally far from its clear one."""
        n_classes = len(self.shift) // 2
        clear, hard = np.vsplit(self.model.rows(annotator, n_classes), 2)
        hard_share = expit(self.shift[n_classes] - self.shift[0])
        return np.asarray((1 - hard_share) * clear + hard_share * hard)

    def shares(self, usual: Floats) -> Floats:
        """(K,) of the classes, from their (K,) shares before EM."""
        return normalize(usual * softmax(self.shift[None, : len(usual)])[0])

    def before(self, prior: Floats) -> Floats:
        """The states' log weights before any vote, from the (T, K) or (1, K) log prior of the classes."""
        return by_column(np.tile(prior, 2)) + self.shift

    def after(self, votes: Votes, prior: Floats) -> Floats:
        """(T, S) the states' log weights after the task's votes."""
        scores = self.model.evidence(votes)
        scores += self.before(prior)
        return scores


class EM:
    def __init__(self, votes: Votes, gold: Ints, prior: Floats, unused: Bools) -> None:
        self.votes, self.gold, self.prior, self.unused = votes, gold, prior, unused
        self.known = ((votes.per_task > 0) | (gold != NO_LABEL)).astype(float)
        self.gold_tasks = np.flatnonzero(gold != NO_LABEL)

    def run(self, fitted: Fitted[Model], rounds: int, anchor: Floats | float = 0.0) -> Fitted[Model]:
        """`anchor` is (K,): imagined tasks of each class, for every real one."""
        imagined = CLASS_SHRINK + anchor * self.known.sum()
        for _ in range(rounds):
            proba = softmax(self._after(fitted))
            fitted = Fitted(fitted.model.estimate(self.votes, proba), self._shift(fitted, proba, imagined))
        return fitted

    def held_out_likelihood(self, fitted: Fitted[Model]) -> float:
        """Log likelihood of each half of the tasks' votes, with the annotators estimated on the other half."""
        total = 0.0
        for train, test in (self._halves, self._halves[::-1]):
            model = fitted.model.estimate(train.votes, softmax(train._after(fitted)))
            log_before = softmax_and_log_total(fitted.before(test.prior))[1]
            log_after = softmax_and_log_total(test._after(Fitted(model, fitted.shift)))[1]
            total += float((log_after - log_before).sum())
        return total

    def sample(self, share: float) -> "EM":
        return self._on_tasks(self._lots < share)

    @cached_property
    def _halves(self) -> tuple["EM", "EM"]:
        first = self._lots < 0.5
        return self._on_tasks(first), self._on_tasks(~first)

    @property
    def _lots(self) -> Floats:
        return np.arange(self.votes.n_tasks) * GOLDEN_RATIO % 1

    def _on_tasks(self, keep: Bools) -> "EM":
        prior = self.prior[keep] if len(self.prior) > 1 else self.prior
        return EM(self.votes.on_tasks(keep), self.gold[keep], prior, self.unused)

    def _after(self, fitted: Fitted[Model]) -> Floats:
        scores = fitted.after(self.votes, self.prior)
        if self.unused.any():
            scores[:, np.tile(self.unused, 2)] = -np.inf
        if len(self.gold_tasks):
            state_class = np.arange(scores.shape[1]) % self.votes.n_classes
            scores[self.gold_tasks] += np.where(state_class == self.gold[self.gold_tasks, None], 0.0, -np.inf)
        return scores

    def _shift(self, fitted: Fitted[Model], proba: Floats, imagined: Floats | float) -> Floats:
        """Move the prior of each class, and that of being hard, by the tasks found over the tasks expected."""
        n_classes, before = self.votes.n_classes, softmax(fitted.before(self.prior))
        expected = (self.known @ before if len(before) > 1 else self.known.sum() * before[0]).reshape(-1, n_classes)
        found = (self.known @ proba).reshape(-1, n_classes)
        by_class = normalize(found.sum(axis=0) + imagined) / normalize(expected.sum(axis=0))
        by_hardness = (found.sum(axis=1) + 1) / (expected.sum(axis=1) + 1)
        return np.asarray(fitted.shift + np.log(np.outer(by_hardness, by_class)).ravel())
