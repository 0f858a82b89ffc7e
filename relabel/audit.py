"""Proof of quality from a blind random sample. It rests on the draw alone, so it holds however wrong the model is."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import gammaln

from relabel.errors import RelabelError
from relabel.votes import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

    from relabel.result import Result

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Certificate:
    """The share of right labels among the `population` that was frozen. Each bound holds with 95% confidence."""

    n_right: int
    n_sampled: int
    population: int
    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Audit:
    """A sample of frozen labels. Show the expert `tasks`, and never the labels."""

    population: int
    _labels: "pd.Series[Any]"

    def __repr__(self) -> str:
        return f"<Audit of {len(self._labels):,} out of {self.population:,} labels>"

    @property
    def tasks(self) -> "pd.Index[Any]":
        """In random order."""
        return self._labels.index

    def certify(self, answers: "pd.Series[Any]") -> Certificate:
        """Compare the frozen labels with the expert's answers, indexed by task. Other tasks' answers are ignored."""
        import pandas as pd

        from relabel.coding import check_task_index

        if not isinstance(answers, pd.Series):
            raise RelabelError(f"`answers` is a {type(answers).__name__}. Pass a pandas Series, indexed by task.")
        check_task_index(answers.index, "answers")
        answers = answers.astype(object).reindex(self.tasks)
        if missing := self.tasks[answers.isna().to_numpy()].tolist():
            raise RelabelError(
                f"There is no answer for {len(missing):,} of the {len(answers):,} sampled tasks, such as "
                f"{missing[0]!r}. Answer them all: leaving out the difficult ones would flatter the result."
            )
        pairs = list(zip(answers.tolist(), self._labels.tolist(), strict=True))
        for answer, label in pairs:
            if answer != label and str(answer) == str(label):
                raise RelabelError(f"The answer {answer!r} isn't of the labels' type. Write it as {label!r}.")
        return certify(sum(bool(answer == label) for answer, label in pairs), len(pairs), self.population)


def draw_audit(result: "Result", n: int, seed: int = 0) -> Audit:
    """Freeze the labels of `result` and draw `n` labeled tasks at random, or all of them if there are no more.

    The bounds hold for one draw. Trying seeds until the certificate looks good voids them.
    """
    labels = result.labels.dropna()
    return Audit(len(labels), labels.iloc[draw_positions(len(labels), n, seed)].copy())


def draw_positions(population: int, n: int, seed: int) -> Ints:
    """`n` different positions in range(population), or all if there are no more, in random order."""
    _check_population(population)
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise RelabelError(f"An audit can't sample {n!r} tasks. Give a whole number from 1 up, such as 100.")
    if not isinstance(seed, Integral) or seed < 0:
        raise RelabelError(f"The seed can't be {seed!r}. Give a whole number from 0 up.")
    return np.random.default_rng(seed).choice(population, min(n, population), replace=False)


def certify(n_right: int, n_sampled: int, population: int) -> Certificate:
    """Exact bounds for a sample drawn without replacement. They meet when the sample is the whole population."""
    if not 0 <= n_right <= n_sampled <= population or n_sampled < 1:
        raise RelabelError(
            f"{n_right} right out of {n_sampled} sampled from {population} labels is impossible. "
            "Sample at least one task, and give the three counts from smallest to largest."
        )
    estimate = n_right / n_sampled
    lower = _fewest(n_right, n_sampled, population) / population
    upper = (population - _fewest(n_sampled - n_right, n_sampled, population)) / population
    return Certificate(n_right, n_sampled, population, estimate, min(lower, estimate), max(upper, estimate))


def sample_size(margin: float, population: int, expected_accuracy: float = 0.5) -> int:
    """How many tasks put the lower bound within `margin` of the estimate, if the sample turns out as expected.

    Accuracies near a half need the most tasks.
    """
    _check_population(population)
    if not 0 < margin < 1:
        raise RelabelError(f"The margin can't be {margin!r}. Give a share between 0 and 1, such as 0.05 for 5 points.")
    if not 0 <= expected_accuracy <= 1:
        raise RelabelError(f"The expected accuracy can't be {expected_accuracy!r}. Give a share, such as 0.9 for 90%.")

    def is_enough(n: int) -> bool:
        # Rounded toward a half, where the margin is widest. Else one wrong answer of one would prove 0% exactly.
        n_right = max(math.floor(expected_accuracy * n), math.ceil(n / 2))
        return n_right / n - _fewest(n_right, n, population) / population <= margin

    enough = 1
    while enough < population and not is_enough(enough):
        enough = min(2 * enough, population)
    return bisect_left(range(enough), True, lo=enough // 2 + 1, key=is_enough) if enough > 1 else 1


def _check_population(population: int) -> None:
    if population < 1:
        raise RelabelError("No task has a label yet, so there is nothing to audit. Collect some votes first.")


def _fewest(found: int, n_sampled: int, population: int) -> int:
    """The fewest of a kind in the population with which a sample still shows `found` or more over 5% of the time."""

    def is_plausible(total: int) -> bool:
        k = np.arange(max(found, n_sampled - (population - total)), min(n_sampled, total) + 1)
        ways = _log_choose(total, k) + _log_choose(population - total, n_sampled - k)
        return bool(np.exp(ways - _log_choose(population, n_sampled)).sum() > 1 - CONFIDENCE)

    return bisect_left(range(population - (n_sampled - found)), True, lo=found, key=is_plausible)


def _log_choose(n: int, k: Ints | int) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
