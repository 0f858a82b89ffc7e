"""The default priority."""

import numpy as np

from relabel.priority.evidence import Evidence
from relabel.votes import Floats


def auto(evidence: Evidence) -> Floats:
    """The chance that the label is wrong, discounted on tasks that have stayed in doubt through many votes."""
    doubt = 1 - evidence.proba.max(axis=1)
    return np.asarray(doubt / np.sqrt(np.maximum(evidence.counts.sum(axis=1), 0.25)))
