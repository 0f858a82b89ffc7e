"""Generalized round robin: Ipeirotis, Provost, Sheng and Wang (2010), section 5."""

import numpy as np

from relabel.votes import Floats, Ints


def grr(counts: Ints) -> Floats:
    """(T, K) -> (T,) minus the number of votes, so that the task with the fewest is asked first."""
    scores: Floats = 0.0 - counts.sum(axis=1, dtype=np.float64)  # a bare minus would print -0.0
    return scores
