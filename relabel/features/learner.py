"""What `auto` asks of a classifier."""

from collections.abc import Callable

import numpy as np

from relabel.votes import Floats

# From the (N, K) class probabilities of the N known tasks, and the (N, K) log prior that went into them, to (T, K)
# scores for every task. A known task's scores come from a model that was not trained on it.
Learner = Callable[[Floats, Floats], Floats]

FLOOR = 0.06  # Spread over the classes before a logarithm, so that a probability of zero is no veto.


def as_scores(proba: Floats) -> Floats:
    """(T, K) probabilities as log scores. A row with gaps gets the mean of the others, which says nothing."""
    scores: Floats = np.log(proba + FLOOR / proba.shape[1])
    gaps = np.isnan(scores).any(axis=1)
    scores[gaps] = 0.0 if gaps.all() else scores[~gaps].mean(axis=0)
    return scores
