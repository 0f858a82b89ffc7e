"""Each annotator's record: how many votes, how many of them right, and how sure that is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from relabel.votes import Floats, Ints, Votes

INTERVAL = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class Annotators:
    """All arrays are (A,). Accuracy and its 95% interval are NaN for someone with no votes."""

    n_labels: Ints
    accuracy: Floats

    @classmethod
    def against(cls, votes: Votes, proba: Floats) -> "Annotators":
        """The expected share of right votes, if `proba` (T, K) holds the chances of the true classes."""
        right = np.bincount(votes.annotator, proba[votes.task, votes.label], votes.n_annotators)
        n = votes.per_annotator
        return cls(n, np.where(n > 0, right / np.maximum(n, 1), np.nan))

    @property
    def lower(self) -> Floats:
        return np.minimum(self._quantile(INTERVAL[0]), self.accuracy)

    @property
    def upper(self) -> Floats:
        return np.maximum(self._quantile(INTERVAL[1]), self.accuracy)

    def _quantile(self, level: float) -> Floats:
        """Jeffreys' interval."""
        right = self.accuracy * self.n_labels
        return np.asarray(betaincinv(right + 0.5, self.n_labels - right + 0.5, level))
