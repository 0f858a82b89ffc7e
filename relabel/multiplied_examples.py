"""Soft labels for learners that only take hard ones: Ipeirotis, Provost, Sheng and Wang (2010), section 3.3."""

import numpy as np

from relabel.votes import Floats, Ints


def multiplied_examples(proba: Floats, min_share: float = 0.0) -> tuple[Ints, Ints, Floats]:
    """ME: a copy of each task for each class that it may have, as (task, label, weight) arrays.

    With `proba` (T, K) the shares of the votes, a copy weighs its label's count over the task's total. Copies that
    weigh no more than `min_share` of their task's heaviest are left out.
    """
    task, label = np.nonzero(proba > min_share * proba.max(axis=1, keepdims=True))
    return task, label, proba[task, label]
