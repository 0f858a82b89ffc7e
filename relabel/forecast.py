"""What more labels will buy: the rest of the project is played out on a sample of its tasks, many times over."""

import math
from dataclasses import dataclass

import numpy as np

from relabel import target as targets
from relabel.annotators import Annotators
from relabel.correction import Correction
from relabel.errors import RelabelError
from relabel.numerics import normalize
from relabel.states import SETTLED_AT
from relabel.votes import Floats, Ints

COVERAGE = 0.8  # How often a range is meant to hold the outcome


@dataclass(frozen=True)
class Labels:
    """A number of further labels, first labels included, and its range. None stands for "never"."""

    expected: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Accuracy:
    """An estimated accuracy, and its range."""

    expected: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _Future:
    """One way that the project may go. The arrays follow it from the labels that are due anyway to the last one."""

    labels: Floats
    confidence: Floats  # the sum of p over all tasks
    variance: Floats  # the sum of p(1 - p)


@dataclass(frozen=True, eq=False)
class Forecast:
    n_tasks: int
    _futures: tuple[_Future, ...]  # at the low end of the range, in the middle and at the high end

    def labels_to_reach(self, target: float) -> Labels:
        """Until a policy with this target stops. `expected` is None if the target is out of reach with this team."""
        if not 0 < target < 1:
            raise RelabelError(f"The target can't be {target!r}. Give a share, such as 0.98 for 98%.")
        return _labels([self._stop(future, target) for future in self._futures])

    def labels_to_settle(self) -> Labels:
        """Until every task is settled or at its limit. Never None."""
        return _labels([float(future.labels[-1]) for future in self._futures])

    def accuracy_after(self, labels: float = math.inf) -> Accuracy:
        """The estimate after this many further labels; by default, the best that this team can reach."""
        low, expected, high = sorted(float(np.interp(labels, f.labels, f.confidence)) for f in self._futures)
        return Accuracy(expected / self.n_tasks, low / self.n_tasks, high / self.n_tasks)

    def describe(self, target: float) -> str:
        """`labels_to_reach` in plain words."""
        need, goal = self.labels_to_reach(target), f"{100 * target:g}%"
        if need.expected is None:
            best = math.floor(1000 * self.accuracy_after().expected) / 10
            verdict = "is out of reach" if need.low is None else "is probably out of reach"
            return f"{goal} {verdict} with this team, which can get to about {best:g}%."
        if need.expected == 0:
            return f"The estimate has reached {goal}."
        about = f"About {_rounded(need.expected)} more label{'s' * (need.expected != 1)} to reach {goal}"
        if need.high is None:
            return f"{about}, but it may prove out of reach with this team."
        low, high = _rounded(need.low or 0), _rounded(need.high)
        return f"{about}." if low == high else f"{about}, probably between {low} and {high}."

    def _stop(self, future: _Future, target: float) -> float:
        sums = zip(future.confidence.tolist(), future.variance.tolist(), strict=True)
        accuracy = np.maximum.accumulate([targets.cautious_accuracy(self.n_tasks, *pair) for pair in sums])
        return float(np.interp(target, accuracy, future.labels, right=math.inf))


def forecast(
    proba: Floats,
    n_votes: Ints,
    n_tasks: int,
    annotators: Annotators,
    max_labels: int,
    *,
    min_labels: int = 1,
    estimate: float | None = None,
    correction: Correction | None = None,
) -> Forecast:
    """Forecast a project of `n_tasks` from a random sample of them, unlabeled ones included. 1,000 are enough.

    `proba` is (S, K), or (S,) confidences where tasks have several questions. `n_votes` is (S,). `max_labels` is the
    lesser of the policy's limit and the team's size. `estimate` is the whole project's estimated accuracy before any
    correction: it takes most of the sample's luck out of the forecast.
    """
    if len(proba) == 0 or len(proba) != len(n_votes) or len(proba) > n_tasks:
        raise RelabelError(
            f"A forecast can't start from {len(proba):,} rows of probabilities and {len(n_votes):,} vote counts in a "
            f"project of {n_tasks:,} tasks. Pass one of each for every sampled task, and sample at least one."
        )
    if proba.ndim == 1:
        proba = np.column_stack([np.maximum(proba, 0.5), np.minimum(1 - proba, 0.5)])
    rng = np.random.default_rng(0)
    known = annotators.n_labels > 0
    skill = annotators.accuracy[known] if known.any() else np.array([0.75])
    share = normalize(annotators.n_labels[known]) if known.any() else np.ones(1)
    k = proba.shape[1]
    futures = []
    for shift in (0.03, 0.0, -0.03):
        p, n = np.tile(proba, (4, 1)), np.tile(n_votes, 4)
        truth = (p.cumsum(axis=1) < rng.random((len(p), 1))).sum(axis=1).clip(max=k - 1)
        level, steps, start = np.full(len(p), np.inf), [], p.max(axis=1)
        while len(rows := np.flatnonzero((n < max_labels) & ((p.max(axis=1) < SETTLED_AT) | (n < min_labels)))):
            before = p[rows].max(axis=1)
            due = n[rows] < min_labels
            level[rows] = np.minimum(level[rows], np.where(due, np.inf, (1 - before) / np.sqrt(n[rows].clip(1))))
            s = (rng.choice(skill, len(rows), p=share) + shift).clip(1 / k, 0.99)
            wrong = (truth[rows] + rng.integers(1, max(k, 2), len(rows))) % k
            p[rows, np.where(rng.random(len(rows)) < s, truth[rows], wrong)] *= s / (1 - s) * max(k - 1, 1)
            p[rows] = normalize(p[rows])
            n[rows] += 1
            after = p[rows].max(axis=1)
            steps.append([level[rows], after - before, after * (1 - after) - before * (1 - before)])
        at, gain, spread = np.hstack([np.array([[np.inf], [start.sum()], [(start * (1 - start)).sum()]]), *steps])
        order, scale = np.argsort(-at, kind="stable"), n_tasks / len(p)
        points = np.linspace(np.isinf(at).sum() - 1, len(at) - 1, 60).astype(int)
        confidence = gain[order].cumsum()[points] * scale
        if correction:
            confidence = np.array([correction.apply_to_sum(total, n_tasks) for total in confidence])
        futures.append(_Future(points * scale, confidence, spread[order].cumsum()[points] * scale))
    return Forecast(n_tasks, tuple(futures))


def _labels(counts: list[float]) -> Labels:
    low, expected, high = (None if math.isinf(count) else math.ceil(count) for count in sorted(counts))
    return Labels(expected, low, high)


def _rounded(count: int) -> str:
    """To two digits: a forecast knows no more."""
    return f"{round(count, 2 - len(str(count))):,}"
