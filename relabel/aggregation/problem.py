"""What every aggregation method is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from relabel.votes import Floats, Ints, Votes

if TYPE_CHECKING:
    import pandas as pd

    from relabel.features.matrix import Matrix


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
        if self.features is None:
            return None
        from relabel.features.matrix import to_matrix  # Loads scikit-learn, which takes a second.

        return to_matrix(self.features)
