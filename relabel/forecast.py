"""What more labels will buy: the rest of the project is played out on a sample of its tasks, many times over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from relabel.annotators import Annotators
from relabel.correction import Correction
from relabel.errors import RelabelError
from relabel.futures import play, turns
from relabel.plausible_teams import from_estimates, from_votes
from relabel.policy import EARLY_REPEATS_PER_TASK
from relabel.states import SETTLED_AT
from relabel.target import cautious_accuracy
from relabel.votes import Floats, Ints, Votes

COVERAGE = 0.8  # How often a range is meant to hold the outcome
N_FUTURES = 39  # They leave 40 gaps, of which a tenth is a whole number.
SURPRISE = ndtri(np.arange(1, N_FUTURES + 1) / (N_FUTURES + 1))[:, None]  # (F, 1) standard normal; higher is dearer
OUT_OF_REACH_BELOW = 0.3  # Of the futures reach the target. Those that fail include the overcautious, so not a half.

# The futures know only independent annotators and today's classifier. These widen the range for the rest, and were set
# by benchmarks/forecast.py. Each is per unit of surprise.
STAYS_CAUTIOUS = 0.7  # How far the engine keeps today's view of the team, as it does where people share mistakes
DOUBT_SPREAD = 0.15  # In the logarithm of the doubt that is left, once all evidence is new
DIP_SPREAD = 0.4  # The same, upward, at any one moment: estimates dip, while a target is met at their best.
COST_SPREAD = 0.1  # In the logarithm of the repeats that any result takes
SETTLING_SPREAD = 0.12  # In the logarithm of the evidence that settles a task; upward only
LEARNING = 1.2  # The power of the labels with which doubt falls, if features explain everything; also its spread
CLASSIFIER_SPREAD = 0.4  # In the logarithm of the repeats that settle everything, if features explain everything

START_CHECKS = 10  # What the engine's starting beliefs are worth, in repeats
TINY = 1e-9  # Keeps ratios of doubt defined when there is none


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
class Forecast:
    """The arrays have a row for each way that the project may go, from the labels that are due anyway to the last."""

    _labels: Floats
    _accuracy: Floats
    _cautious: Floats  # What a target is compared with
    _to_settle: Floats  # (F,)

    def labels_to_reach(self, target: float) -> Labels:
        """Until a policy with this target stops. `expected` is None if the target is out of reach with this team."""
        if not 0 < target < 1:
            raise RelabelError(f"The target can't be {target!r}. Give a share, such as 0.98 for 98%.")
        pairs = zip(self._cautious, self._labels, strict=True)
        return _labels([np.interp(target, cautious, labels, right=math.inf) for cautious, labels in pairs])

    def labels_to_settle(self) -> Labels:
        """Until every task is settled or at its limit. Never None."""
        return _labels(self._to_settle.tolist())

    def accuracy_after(self, labels: float = math.inf) -> Accuracy:
        """The estimate after this many further labels; by default, the best that this team can reach.

        First labels come whatever the budget, so fewer than those count as all of them.
        """
        if not labels >= 0:
            raise RelabelError(f"A forecast can't spend {labels!r} labels. Give a number from 0 up.")
        return Accuracy(*_range([np.interp(labels, *pair) for pair in zip(self._labels, self._accuracy, strict=True)]))

    def describe(self, target: float) -> str:
        """`labels_to_reach` in plain words."""
        need, goal = self.labels_to_reach(target), f"{100 * target:g}%"
        if need.expected is None:
            # On the scale that a target is compared with, or it could be above the target that it falls short of.
            best = math.floor(1000 * np.median(self._cautious[:, -1])) / 10
            verdict = "is out of reach" if need.low is None else "is probably out of reach"
            return f"{goal} {verdict} with this team, which can get to about {best:g}%."
        if need.expected == 0:
            return f"No more labels are needed to reach {goal}."
        about = f"About {_rounded(need.expected)} more label{'s' * (need.expected != 1)} to reach {goal}"
        low = _rounded(need.low or 0)
        if need.high is None:
            return f"{about}, and hardly fewer than {low}, but it may prove out of reach with this team."
        high = _rounded(need.high)
        return f"{about}." if low == high else f"{about}, probably between {low} and {high}."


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
    votes: Votes | None = None,
    prior: Floats | None = None,
) -> Forecast:
    """Forecast a project of `n_tasks` from a random sample of S of them, unlabeled ones included. 1,000 are enough.

    `proba` is (S, K), or (S,) confidences where tasks have several questions. `n_votes` is (S,). `max_labels` is the
    lesser of the policy's limit and the team's size. `estimate` is the whole project's estimated accuracy before any
    correction: it takes most of the sample's luck out of the forecast.

    Wherever there is one question, also pass the sample's `votes` and its (S, K) `prior`, which is `proba` as scored
    with no votes. The team's skill is then read from them. Early on, `annotators` alone makes a far rougher forecast.
    """
    proba = np.column_stack([np.maximum(proba, 0.5), np.minimum(1 - proba, 0.5)]) if proba.ndim == 1 else proba
    _check(proba, n_votes, n_tasks, votes, prior)
    if proba.shape[1] == 1:  # Nothing is in doubt, which is the same as a second class that can't be.
        proba, votes, prior = np.column_stack([proba, 0 * proba]), None, None
    rng = np.random.default_rng(0)  # The same project gets the same forecast.
    if votes is not None and prior is not None and len(votes):
        annotators = Annotators.against(votes, proba)
        today = from_estimates(annotators, proba, 0 * SURPRISE)
        teams = from_votes(votes, prior, N_FUTURES, rng).toward(today, (STAYS_CAUTIOUS * SURPRISE).clip(0, 1))
    else:
        teams = from_estimates(annotators, proba, -SURPRISE)
    order = turns(annotators.n_labels, len(proba), votes, rng)
    settles_at = 1 - (1 - SETTLED_AT) ** np.exp(SETTLING_SPREAD * SURPRISE[:, 0].clip(0))
    futures = play(teams, n_votes, proba.max(axis=1) >= SETTLED_AT, settles_at, order, (min_labels, max_labels), rng)

    scale, labeled = n_tasks / len(proba), n_votes > 0 if n_votes.any() else n_votes == 0
    due, repeats = futures.labels[:, :1], futures.labels - futures.labels[:, :1]
    checks = np.maximum(n_votes - 1, 0).sum() + START_CHECKS / scale
    new = 1 - checks / (checks + EARLY_REPEATS_PER_TASK * due + repeats)  # The share of the evidence yet to come
    # (F, B) from a future's doubt in the sample to the engine's in the project. It starts at what the engine says
    # today, and the engine comes round to the future's view as new evidence outweighs the old.
    doubt, future_doubt = (1 - p.max(axis=-1)[..., labeled].mean(axis=-1) + TINY for p in (proba, teams.proba))
    factor = scale * (doubt / future_doubt[:, None]) ** (1 - new) * np.exp(np.sqrt(new) * DOUBT_SPREAD * SURPRISE)
    if estimate is not None:
        factor *= (1 - estimate + TINY) / doubt
    explained = _explained(prior) if prior is not None and n_votes.any() else 0.0
    factor *= (1 + futures.labels / max(n_votes.sum(), 1)) ** (LEARNING * explained * (SURPRISE - 1))

    def confidence(factor: Floats) -> Floats:
        sums = (n_tasks - futures.doubt * factor).clip(0, n_tasks)
        return np.asarray(np.vectorize(correction.apply_to_sum)(sums, n_tasks) if correction else sums)

    cautious = np.vectorize(cautious_accuracy)(n_tasks, confidence(factor), futures.variance * factor)
    accuracy = confidence(factor * np.exp(np.sqrt(new) * DIP_SPREAD * SURPRISE.clip(0))) / n_tasks
    labels = scale * (due + repeats * np.exp(COST_SPREAD * SURPRISE))
    # How sure the next classifier is decides how many tasks settle with few votes, and that can go either way.
    to_settle = due + repeats[:, -1:] * np.exp((COST_SPREAD + CLASSIFIER_SPREAD * explained) * SURPRISE)
    at_most = (max_labels - n_votes).clip(0).sum()
    return Forecast(labels, accuracy, np.maximum.accumulate(cautious, axis=1), scale * to_settle[:, 0].clip(0, at_most))


def _check(proba: Floats, n_votes: Ints, n_tasks: int, votes: Votes | None, prior: Floats | None) -> None:
    if not 0 < len(proba) == len(n_votes) <= n_tasks or proba.size == 0 or not np.isfinite(proba).all():
        raise RelabelError(
            f"A forecast can't start from probabilities of shape {proba.shape} and {len(n_votes):,} vote counts in a "
            f"project of {n_tasks:,} tasks. Sample at least one task, and pass both for each, with no gaps."
        )
    shapes = (None if votes is None else (votes.n_tasks, votes.n_classes), None if prior is None else prior.shape)
    if shapes not in ((None, None), (proba.shape, proba.shape)):
        raise RelabelError("`votes` and `prior` must cover the tasks and classes of `proba`. Pass both, or neither.")


def _explained(prior: Floats) -> float:
    """How much of the doubt about a task's class its features take away, 0 to 1. Gold tasks don't show that."""
    prior = prior[prior.max(axis=1) < 1]
    return float(prior.var(axis=0).sum() / (1 - (prior.mean(axis=0) ** 2).sum() + TINY)) if len(prior) else 0.0


def _range(outcomes: Sequence[float]) -> tuple[float, float, float]:
    """The median, and the ends of the range. One more outcome is as likely to fall in any gap between sorted ones."""
    ordered, outside = sorted(map(float, outcomes)), round((1 - COVERAGE) / 2 * (len(outcomes) + 1))
    return ordered[len(ordered) // 2], ordered[outside - 1], ordered[-outside]


def _labels(counts: Sequence[float]) -> Labels:
    """The expected count is the median of the futures that get there."""
    _, low, high = _range(counts)
    finite = [count for count in counts if count < math.inf]
    expected = float(np.median(finite)) if len(finite) >= OUT_OF_REACH_BELOW * len(counts) else math.inf
    return Labels(*(None if math.isinf(count) else math.ceil(round(count, 6)) for count in (expected, low, high)))


def _rounded(count: int) -> str:
    """To two digits: a forecast knows no more."""
    return f"{round(count, 2 - len(str(count))):,}"
