"""Confusion matrices with a row only for the answers that each annotator gave, so many classes don't cost A K K."""

import numpy as np
from scipy import sparse

from relabel.votes import Floats, Votes


class GivenAnswers:
    """P pairs of an annotator and an answer occur in the votes."""

    def __init__(self, votes: Votes) -> None:
        pairs, pair = np.unique(votes.annotator.astype(np.int64) * votes.n_classes + votes.label, return_inverse=True)
        self._annotator, self.answer = np.divmod(pairs, votes.n_classes)  # (P,) each
        size = len(pairs)
        self._on_task = sparse.csr_array((np.ones(len(votes)), (votes.task, pair)), (votes.n_tasks, size))
        self._owns = sparse.csr_array((np.ones(size), (self._annotator, np.arange(size))), (votes.n_annotators, size))

    def seen(self, proba: Floats) -> Floats:
        """(P, K) the expected times that each pair met each true class, from the tasks' (T, K) probabilities."""
        return np.asarray(self._on_task.T @ proba)

    def totals(self, seen: Floats) -> Floats:
        """(P, K) the same over all answers of each pair's annotator."""
        return np.asarray((self._owns @ seen)[self._annotator])

    def log_likelihood(self, rates: Floats) -> Floats:
        """(T, K) log Pr(the task's votes | class), from (P, K) Pr(answer | class, annotator)."""
        return np.asarray(self._on_task @ np.log(rates))
