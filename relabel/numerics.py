"""Small array helpers that the methods share."""

import numpy as np

from relabel.votes import Bools, Floats, Ints

# NumPy reduces short rows one at a time, which is ten times slower than combining whole columns.
NARROW = 24


def by_column(table: Floats) -> Floats:
    """The same (N, K) values, laid out so that sums and maxima over each row are fast."""
    return np.asfortranarray(table) if table.shape[-1] <= NARROW else table


def normalize(weights: Floats | Ints | Bools, axis: int = -1) -> Floats:
    """Scale to sum to 1 along `axis`; uniform where all weights are zero."""
    total = weights.sum(axis=axis, keepdims=True)
    if total.all():
        return np.asarray(weights / total)
    uniform = np.full(weights.shape, 1 / max(weights.shape[axis], 1))
    return np.asarray(np.divide(weights, total, out=uniform, where=total > 0))


def softmax(scores: Floats) -> Floats:
    """Log weights as probabilities, along the last axis."""
    return softmax_and_log_total(scores)[0]


def softmax_and_log_total(scores: Floats) -> tuple[Floats, Floats]:
    """(N, K) probabilities, and (N,) the logarithm of what each row's weights summed to."""
    scores = by_column(scores)
    top = scores.max(axis=-1, keepdims=True)
    weights = scores - top
    np.exp(weights, out=weights)
    total = weights.sum(axis=-1, keepdims=True)
    weights /= total
    return weights, (top + np.log(total))[..., 0]
