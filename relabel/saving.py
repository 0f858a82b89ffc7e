"""What the same accuracy would have cost the usual way: a fixed number of votes on every task, and their majority."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from relabel.annotators import Annotators
from relabel.votes import Floats

MAX_OVERLAP = 25  # Nobody buys more, whatever it would give.
TIE_NODES = MAX_OVERLAP // 2 + 1  # Quadrature points, exact for as many tied classes as there can be votes
ROUNDING = 1e-9


@dataclass(frozen=True)
class FixedOverlap:
    overlap: int
    labels: int
    accuracy: float  # Of the majority at that overlap
    labels_to_match: int  # With a lower overlap on as many tasks as the accuracy allows: the fair figure for a saving


def fixed_overlap(
    accuracy: float, n_labeled: int, annotators: Annotators, n_classes: int, max_overlap: int = MAX_OVERLAP
) -> FixedOverlap | None:
    """The least overlap at which this team's majority is as accurate; None if there is none up to `max_overlap`.

    It takes errors to be independent, which favours the majority. Pass the model's estimate without an audit's
    correction, because the annotators' accuracies have none either.
    """
    n_votes = annotators.n_labels.sum()
    if n_votes == 0:
        return None
    skill = float(np.nansum(annotators.accuracy * annotators.n_labels) / n_votes)
    below: tuple[int, float] | None = None  # The best overlap that falls short, and its accuracy
    for overlap in range(1, min(max_overlap, MAX_OVERLAP) + 1):
        quality = majority_accuracy(skill, overlap, n_classes)
        if quality >= accuracy - ROUNDING:
            mixed = np.interp(accuracy, [below[1], quality], [below[0], overlap]) if below else overlap
            return FixedOverlap(overlap, overlap * n_labeled, quality, round(mixed * n_labeled))
        if below is None or quality > below[1] + ROUNDING:  # On two classes, an even overlap adds nothing.
            below = overlap, quality
    return None


def majority_accuracy(skill: float, overlap: int, n_classes: int) -> float:
    """How often the most voted class is right, if errors fall evenly on the other classes and ties are drawn fairly."""
    if n_classes < 2:
        return 1.0
    # The ways to spread votes over the wrong classes are the coefficients of a product of one series per class. A class
    # that ties gets the factor u, and the integral of u^ties from 0 to 1 is the true class's share, 1 / (ties + 1).
    nodes, weights = np.polynomial.legendre.leggauss(TIE_NODES)
    count = np.arange(overlap + 1)
    series = np.exp(xlogy(count, (1 - skill) / (n_classes - 1)) - gammaln(count + 1))
    total = 0.0
    for right in range(1, overlap + 1):
        wrong = overlap - right
        if wrong < right:
            ways = np.exp(xlogy(wrong, 1 - skill) - gammaln(wrong + 1))
        else:
            tied = (np.append(series[:right], series[right] * (node + 1) / 2) for node in nodes)
            ways = weights / 2 @ [_coefficient(one, n_classes - 1, wrong) for one in tied]
        total += ways * np.exp(gammaln(overlap + 1) - gammaln(right + 1) + xlogy(right, skill))
    return float(total)


def _coefficient(series: Floats, power: int, degree: int) -> float:
    """Of x^degree in the series raised to a power, by repeated squaring."""
    result = np.eye(1, degree + 1)[0]
    while power:
        if power % 2:
            result = np.convolve(result, series)[: degree + 1]
        series, power = np.convolve(series, series)[: degree + 1], power // 2
    return float(result[degree])
