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
    n_uninformative: Floats | float = 0.0  # What doubt about the true classes costs, in votes; it widens the interval

    @classmethod
    def against(cls, votes: Votes, proba: Floats) -> "Annotators":
        """The expected share of right votes, if `proba` (T, K) holds the chances of the true classes."""
        right, n = proba[votes.task, votes.label], votes.per_annotator
        accuracy = np.where(n > 0, np.bincount(votes.annotator, right, len(n)) / np.maximum(n, 1), np.nan)
        # Louis' missing information: a vote tells nothing if it is as much in doubt as the annotator's votes at large.
        doubt = np.bincount(votes.annotator, right * (1 - right), len(n))
        return cls(n, accuracy, np.minimum(doubt / np.maximum(accuracy * (1 - accuracy), 1e-12), n))

    @property
    def lower(self) -> Floats:
        return np.minimum(self._quantile(INTERVAL[0]), self.accuracy)

    @property
    def upper(self) -> Floats:
        return np.maximum(self._quantile(INTERVAL[1]), self.accuracy)

    def _quantile(self, level: float) -> Floats:
        """Jeffreys' interval."""
        n = self.n_labels - self.n_uninformative
        right = self.accuracy * n
        return np.asarray(betaincinv(right + 0.5, n - right + 0.5, level))
