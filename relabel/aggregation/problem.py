"""What every aggregation method is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from relabel.votes import NO_LABEL, Bools, Floats, Ints, Votes

if TYPE_CHECKING:
    import pandas as pd

    from relabel.features.matrix import Encoded, Matrix


@dataclass(frozen=True, eq=False)
class Problem:
    votes: Votes
    gold: Ints  # (T,) NO_LABEL where there is none
    features: "pd.DataFrame | None" = None  # One row per task, in code order
    seed: int = 0
    classifier: Any = None  # The user's scikit-learn estimator, in place of the built-in one
    probabilities: Floats | None = None  # (T, K) the user's out-of-sample probabilities; NaN rows where unknown

    @cached_property
    def matrix(self) -> "Matrix | None":
        """(T, D) the features as numbers, or None if no column tells tasks apart."""
        return None if self.encoded is None else self.encoded.joined()

    @cached_property
    def encoded(self) -> "Encoded | None":
        if self.features is None:
            return None
        from relabel.features.matrix import encode_features  # Loads scikit-learn, which takes a second.

        return encode_features(self.features)

    @cached_property
    def known(self) -> Bools:
        """(T,) the tasks that something can be learned from."""
        return np.asarray((self.votes.per_task > 0) | (self.gold != NO_LABEL))

    @cached_property
    def unused(self) -> Bools:
        """(K,) the classes with no vote and no gold. Left free, EM would fill them with the tasks that split people."""
        return np.asarray(~self.votes.counts.any(axis=0) & ~np.isin(np.arange(self.votes.n_classes), self.gold))

    @cached_property
    def n_checks(self) -> int:
        """Votes that say something about their annotator: those on gold, and each one after a task's first."""
        per_task = self.votes.per_task
        return int(np.where(self.gold != NO_LABEL, per_task, np.maximum(per_task - 1, 0)).sum())
