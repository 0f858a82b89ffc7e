"""Class probabilities for each task from a classifier that never saw the task's own votes."""

import numpy as np
from scipy import sparse

from relabel.features.matrix import Matrix
from relabel.numerics import softmax
from relabel.votes import Floats, Votes


def out_of_fold(matrix: Matrix, proba: Floats, votes: Votes) -> Floats:
    voted = np.flatnonzero(votes.per_task)[:3000]
    if len(voted) < 20:
        return softmax(np.zeros_like(proba))
    kernel = matrix @ matrix[voted].T
    kernel = kernel.toarray() if sparse.issparse(kernel) else kernel
    kernel /= np.diag(kernel[voted]).mean() + 1e-9
    inverse = np.linalg.inv(kernel[voted] + np.eye(len(voted)))
    targets = proba[voted] - 1 / votes.n_classes
    dual = inverse @ targets
    scores = kernel @ dual
    scores[voted] = targets - dual / np.diag(inverse)[:, None]

    def likelihood(scale: float) -> float:
        return float(np.log(0.7 * softmax(scale * scores)[votes.task, votes.label] + 0.3 / votes.n_classes).sum())

    return 0.98 * softmax(max((0, 1, 2, 4, 6, 9, 13, 18), key=likelihood) * scores) + 0.02 / votes.n_classes
