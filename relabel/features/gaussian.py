"""A generative model of the features, p(x | class): one Gaussian per class, with a covariance that they share.

Unlike a discriminative classifier it has something to learn from tasks without votes: where the tasks cluster.
"""

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from relabel.features.matrix import Matrix
from relabel.votes import Floats

MAX_DIMENSIONS = 50  # A covariance of this size can be estimated from the few hundred tasks of a small project.
FLAT = 1e-6  # A component with less than this share of the first one's spread is rounding error.
PRIOR_TASKS = 1.0  # Pulls each class's mean toward the centre, where the mean of a class with no task then lies.


def embed(matrix: Matrix, seed: int) -> Floats:
    """(T, d) the leading principal components, each with mean 0 and variance 1."""
    if sparse.issparse(matrix) and min(matrix.shape) > MAX_DIMENSIONS:
        pca = PCA(MAX_DIMENSIONS, svd_solver="arpack", random_state=seed)
    else:
        matrix = sparse.csr_array(matrix).toarray() if sparse.issparse(matrix) else matrix
        pca = PCA(min(MAX_DIMENSIONS, *matrix.shape), random_state=seed)
    points = pca.fit_transform(matrix).astype(np.float64)
    spread = points.std(axis=0)
    kept = spread > FLAT * spread.max()
    return np.asarray(points[:, kept] / spread[kept])


def log_density(points: Floats, weights: Floats) -> Floats:
    """(T, K) log p(x | class) up to a constant per task, fitted with (T, K) `weights` of each task in each class.

    A task is left out of the means that it is measured against, or it would confirm its own votes.
    """
    n_dimensions = points.shape[1]
    sizes = weights.sum(axis=0) + PRIOR_TASKS  # (K,)
    means = weights.T @ points / sizes[:, None]  # (K, d)
    scatter = (points.T * weights.sum(axis=1)) @ points - (means.T * sizes) @ means  # (d, d) within the classes
    # Shrunk toward the covariance of all tasks, which is the identity, as if by one task per dimension.
    precision = np.linalg.inv((scatter + n_dimensions * np.eye(n_dimensions)) / (weights.sum() + n_dimensions))
    scaled = points @ precision
    distance = (scaled * points).sum(axis=1)[:, None] - 2 * scaled @ means.T + (means @ precision * means).sum(axis=1)
    return np.asarray(-0.5 * distance * (sizes / (sizes - weights)) ** 2)
