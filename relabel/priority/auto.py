"""The default priority."""

import numpy as np

from relabel.priority.evidence import Evidence
from relabel.votes import Floats

UNVOTED_BOOST = 2.0  # A first vote also gives the task a label.


def auto(evidence: Evidence) -> Floats:
    """The chance that the label is wrong."""
    doubt = np.maximum(1 - evidence.proba.max(axis=1), 0)
    return np.asarray(doubt * np.where(evidence.counts.any(axis=1), 1.0, UNVOTED_BOOST))
