"""Multinomial naive Bayes on which terms a text has. Leaving a task out is a subtraction from the counts."""

import numpy as np
from scipy import sparse

from relabel.features.learner import Learner
from relabel.votes import Floats, Ints

SMOOTHING = 0.3  # Occurrences that each term starts with in a class of average size
MAX_WORK = 500_000_000  # Terms in all texts, times classes: some seconds


def learner(text: "sparse.csr_array", known: Ints) -> Learner:
    has = sparse.csr_array((np.ones(text.nnz), text.indices, text.indptr), text.shape)
    (n_tasks, n_terms), length = has.shape, np.diff(has.indptr)
    task = np.repeat(np.arange(n_tasks), length)  # Beside has.indices, which holds the term

    def learn(targets: Floats, prior: Floats) -> Floats:
        scores = np.empty((n_tasks, targets.shape[1]))
        weight = np.zeros(n_tasks)
        for k, column in enumerate(targets.T):
            weight[known] = column
            seen, total = has.T @ weight, length @ weight
            # In proportion to the class's size, or every unseen term would speak for the smallest class.
            start = SMOOTHING * targets.shape[1] * (total + 1) / (length[known].sum() + targets.shape[1])
            matches = np.bincount(task, np.log(seen[has.indices] - weight[task] + start), n_tasks)
            scores[:, k] = matches - length * np.log(total - length * weight + start * n_terms)
        # Terms are far from independent: a long text is not as much surer as their sum says.
        return np.asarray(scores / np.sqrt(length + 1)[:, None])

    return learn
