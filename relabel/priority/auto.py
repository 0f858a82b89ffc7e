"""The default priority."""

import numpy as np

from relabel.priority.evidence import Evidence
from relabel.votes import Floats

# On real votes, no discount is best at two labels per task and a square root at four. This is near the best at both.
DISCOUNT = 0.25
UNVOTED_BOOST = 2.0  # A first vote also gives the task a label.


def auto(evidence: Evidence) -> Floats:
    """The chance that the label is wrong, discounted on tasks that have stayed in doubt through many votes."""
    doubt, n_votes = np.maximum(1 - evidence.proba.max(axis=1), 0), evidence.counts.sum(axis=1)
    return np.asarray(doubt * np.where(n_votes == 0, UNVOTED_BOOST, np.maximum(n_votes, 1) ** -DISCOUNT))
