"""Kernel ridge regression, whose leave-one-out predictions have a closed form.

With H the matrix that maps the targets Y to their fitted values, the prediction for task i by a model that never saw
it is Y[i] - (Y - HY)[i] / (1 - H[i, i]). One eigendecomposition gives H for every penalty and every Y.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from relabel.features.learner import Learner
from relabel.features.matrix import Matrix
from relabel.votes import Floats, Ints

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)  # Beside a mean squared distance from the centre of 1
MAX_LANDMARKS = 1500  # Up to this many known tasks the kernel is exact. The work grows with its cube.
MIN_LANDMARKS = 200
MAX_CELLS = 50_000_000  # Tasks times landmarks: 200 MB
JITTER = 1e-3  # Keeps the kernel of duplicate tasks positive definite in single precision.
CHUNK = 10_000  # Tasks whose kernel rows are computed at once
ECHO = 0.5  # The share of the prior's pull that is taken out of the targets. All of it overcorrects sure tasks.


def linear(matrix: Matrix, known: Ints, seed: int) -> Learner:
    landmarks = _landmarks(matrix.shape[0], known, seed)
    if matrix.shape[1] <= len(landmarks):
        return _learner(_dense(matrix), known)
    others = matrix[landmarks].T
    others = sparse.csr_array(others) if sparse.issparse(others) else others
    return _learner(_nystroem(lambda rows: _dense(matrix[rows] @ others), matrix.shape[0], landmarks), known)


def radial(table: Floats, known: Ints, seed: int) -> Learner:
    """The Gaussian kernel, as wide as the mean squared distance between two tasks."""
    landmarks = _landmarks(len(table), known, seed)
    points = _dense((table - table.mean(axis=0)) / np.sqrt(2 * table.var(axis=0).sum() + 1e-12))
    square = (points**2).sum(axis=1)

    def kernel(rows: Ints) -> Floats:
        return np.asarray(np.exp(2 * points[rows] @ points[landmarks].T - square[rows, None] - square[landmarks]))

    return _learner(_nystroem(kernel, len(table), landmarks), known)


def _learner(points: Floats, known: Ints) -> Learner:
    """Ridge regression with an intercept, on (T, R) points that it may overwrite."""
    points -= points[known].mean(axis=0)
    train = points[known]
    scatter = train.T @ train
    unit = max(float(np.trace(scatter)) / len(known), 1e-12)
    spread, axes = linalg.eigh(scatter / unit, driver="evd", check_finite=False)  # (R,), (R, R)
    axes /= np.float32(np.sqrt(unit))
    train = train @ axes
    shrinks = (1 / (np.maximum(spread, 0)[:, None] + PENALTIES)).astype(np.float32)  # (R, penalties)
    slack = np.maximum(1 - 1 / len(known) - train**2 @ shrinks, 1e-4)  # (N, penalties) 1 - H[i, i]

    def learn(targets: Floats, prior: Floats) -> Floats:
        y = (targets - targets.mean(axis=0) - ECHO * _pull(targets, prior)).astype(np.float32)
        along = train.T @ y  # (R, K)

        def errors(penalty: int) -> Floats:
            return np.asarray((y - train @ (along * shrinks[:, [penalty]])) / slack[:, [penalty]])

        best = min(range(len(PENALTIES)), key=lambda penalty: float((errors(penalty) ** 2).sum()))
        scores = points @ (axes @ (along * shrinks[:, [best]]))
        scores[known] = y - errors(best)
        return np.asarray(scores, dtype=float)

    return learn


def _pull(targets: Floats, prior: Floats) -> Floats:
    """(N, K) how far an earlier prior moved the targets, to first order.

    A task's votes shaped its neighbours' priors, and so their targets. Left in, the votes would come back to the task
    as a prediction, and count twice. This is Onsager's correction from message passing.
    """
    centred = prior - prior.mean(axis=0)
    slope = (targets * (1 - targets)).sum(axis=1).mean() / (targets.shape[1] - 1)
    return np.asarray(slope * (centred - centred.mean(axis=1, keepdims=True)))


def _landmarks(n_tasks: int, known: Ints, seed: int) -> Ints:
    size = min(MAX_LANDMARKS, max(MIN_LANDMARKS, MAX_CELLS // n_tasks))
    return known if len(known) <= size else np.random.default_rng(seed).choice(known, size, replace=False)


def _nystroem(kernel: Callable[[Ints], Floats], n_tasks: int, landmarks: Ints) -> Floats:
    """(T, R) points whose dot products are the kernel, as far as it can be told from the R landmarks."""
    among = kernel(landmarks).astype(float)
    among[np.diag_indices_from(among)] += JITTER * (among.diagonal().mean() or 1.0)
    root = linalg.cholesky(among, lower=True, check_finite=False).astype(np.float32)
    points = np.empty((n_tasks, len(landmarks)), dtype=np.float32)
    for rows in np.array_split(np.arange(n_tasks), -(-n_tasks // CHUNK)):
        points[rows] = linalg.solve_triangular(root, kernel(rows).T, lower=True, check_finite=False).T
    return points


def _dense(matrix: Matrix) -> Floats:
    return np.array(sparse.csr_array(matrix).toarray() if sparse.issparse(matrix) else matrix, dtype=np.float32)
