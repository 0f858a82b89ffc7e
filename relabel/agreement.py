"""How often annotators agree with each other, before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from relabel.votes import Ints


@dataclass(frozen=True)
class Agreement:
    raw: float | None  # The chance that two votes on the same task are the same
    alpha: float | None  # Krippendorff's alpha for nominal data: 1 is perfect, 0 is chance
    reason: str | None = None  # Why a figure is undefined


def agreement(counts: Ints) -> Agreement:
    """Agreement on the tasks that have two votes or more. `counts` is (T, K)."""
    n = counts.sum(axis=1)
    counts, n = counts[n > 1], n[n > 1]
    if len(n) == 0:
        return Agreement(None, None, "No task has two votes yet.")
    total, per_class = float(n.sum()), counts.sum(axis=0).astype(float)
    observed = float(((counts * (counts - 1)).sum(axis=1) / (n - 1)).sum() / total)
    if np.count_nonzero(per_class) == 1:
        return Agreement(observed, None, "Every vote is for the same class, so chance alone explains the agreement.")
    by_chance = float((per_class * (per_class - 1)).sum() / (total * (total - 1)))
    return Agreement(observed, (observed - by_chance) / (1 - by_chance))
