"""Scores from a classifier's doubt: Ipeirotis, Provost, Sheng and Wang (2010), section 6.4.

`matrix` is (T, D), dense or sparse. `labels` is (T,), the majority label of each task or -1 where it has none.
"""

from typing import Any

import numpy as np
from scipy import sparse

from relabel.votes import Floats, Ints

N_TREES = 10  # m in equation 10
N_FOLDS = 10  # section 6.4.1


def mu(proba: Floats) -> Floats:
    """MU (equation 10) from a forest's (T, K) probabilities: 0.5 - |Pr(+) - 0.5| is 1 - the top probability."""
    doubt: Floats = np.maximum(1.0 - proba.max(axis=1), 0.0)
    return doubt


def forest_proba(matrix: Any, labels: Ints, n_classes: int, seed: int) -> Floats:
    """(T, K) probabilities for MU, from a forest that is scored on its own training tasks.

    That is on purpose: a wrong label splits the trees that trained on it from those that didn't (section 6.4.1).
    Given the true labels, this is the forest of MUO.
    """
    return _fit_predict(
        _indexable(matrix), labels, np.flatnonzero(labels >= 0), np.arange(len(labels)), n_classes, seed
    )


def forest_proba_cv(matrix: Any, labels: Ints, n_classes: int, seed: int) -> Floats:
    """(T, K) probabilities for MUCV: each task is scored by a forest that never saw its label."""
    matrix = _indexable(matrix)
    labeled = labels >= 0
    order = np.random.default_rng(seed).permutation(len(labels))
    fold = np.empty(len(labels), dtype=np.int64)
    # Labeled tasks are dealt out first, so that they spread evenly however few they are.
    fold[order[np.argsort(~labeled[order], kind="stable")]] = np.arange(len(labels)) % N_FOLDS
    proba = np.empty((len(labels), n_classes))
    for held_out in np.unique(fold):
        train, test = np.flatnonzero(labeled & (fold != held_out)), np.flatnonzero(fold == held_out)
        proba[test] = _fit_predict(matrix, labels, train, test, n_classes, seed)
    return proba


def _indexable(matrix: Any) -> Any:
    return matrix.tocsr() if sparse.issparse(matrix) else matrix


def _fit_predict(matrix: Any, labels: Ints, train: Ints, test: Ints, n_classes: int, seed: int) -> Floats:
    from sklearn.ensemble import RandomForestClassifier  # takes a second to import, and most callers never need it

    if len(train) == 0:
        return np.full((len(test), n_classes), 1 / n_classes)
    if matrix.shape[1] == 0:
        return np.tile(np.bincount(labels[train], minlength=n_classes) / len(train), (len(test), 1))
    forest = RandomForestClassifier(N_TREES, criterion="entropy", random_state=seed)  # Weka splits by entropy too
    forest.fit(matrix[train], labels[train])
    proba = np.zeros((len(test), n_classes))
    proba[:, forest.classes_] = forest.predict_proba(matrix[test])
    return proba
