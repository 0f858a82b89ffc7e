"""Small array helpers that the methods share."""

import numpy as np

from relabel.votes import Floats, Ints


def normalize(weights: Floats | Ints, axis: int = -1) -> Floats:
    """Scale to sum to 1 along `axis`; uniform where all weights are zero."""
    total = weights.sum(axis=axis, keepdims=True)
    uniform = np.full(weights.shape, 1 / max(weights.shape[axis], 1))
    return np.divide(weights, total, out=uniform, where=total > 0)


def softmax(scores: Floats, axis: int = -1) -> Floats:
    weights = scores - scores.max(axis=axis, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights
