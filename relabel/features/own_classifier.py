"""The user's scikit-learn classifier, cross-validated so that no task is scored by a model that saw it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.decomposition import TruncatedSVD
from sklearn.model_selection import KFold
from sklearn.utils import get_tags

from relabel.errors import RelabelError
from relabel.features.learner import Learner, as_scores
from relabel.features.matrix import Matrix
from relabel.votes import Floats, Ints

N_FOLDS = 5
DENSE_DIMENSIONS = 100  # What text is reduced to for an estimator that can't take a sparse matrix


def check_classifier(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise RelabelError(f"{estimator!r} is not a scikit-learn classifier. Pass one such as LogisticRegression().")


def reducer_for(estimator: Any, matrix: Matrix, seed: int) -> TruncatedSVD | None:
    """An unfitted step that makes the matrix dense, if it is sparse and the estimator can't take that."""
    if not sparse.issparse(matrix) or get_tags(estimator).input_tags.sparse:
        return None
    return TruncatedSVD(min(DENSE_DIMENSIONS, *matrix.shape), random_state=seed)


def learner(estimator: Any, matrix: Matrix, known: Ints, seed: int) -> Learner:
    if (reducer := reducer_for(estimator, matrix, seed)) is not None:
        matrix = reducer.fit_transform(matrix)
    n_tasks = matrix.shape[0]
    unknown = np.setdiff1d(np.arange(n_tasks), known)

    def learn(targets: Floats, prior: Floats) -> Floats:
        labels, proba = targets.argmax(axis=1), np.zeros((n_tasks, targets.shape[1]))
        for train, test in KFold(N_FOLDS, shuffle=True, random_state=seed).split(known):
            rows = np.concatenate([known[test], unknown])
            proba[rows] += _fit_predict(
                estimator, matrix[known[train]], labels[train], matrix[rows], proba.shape[1], seed
            )
        proba[unknown] /= N_FOLDS
        return as_scores(proba)

    return learn


def _fit_predict(estimator: Any, train: Matrix, labels: Ints, test: Matrix, n_classes: int, seed: int) -> Floats:
    seen, labels = np.unique(labels, return_inverse=True)
    proba = np.zeros((test.shape[0], n_classes))
    if len(seen) == 1:
        proba[:, seen] = 1.0
        return proba
    model = clone(estimator)
    unseeded = [name for name, value in model.get_params().items() if name.endswith("random_state") and value is None]
    try:
        model.set_params(**dict.fromkeys(unseeded, seed)).fit(train, labels)
        has_proba = hasattr(model, "predict_proba")
        proba[:, seen] = model.predict_proba(test) if has_proba else np.eye(len(seen))[model.predict(test)]
    except (ValueError, TypeError, AttributeError) as error:
        raise RelabelError(
            f"{type(estimator).__name__} failed on the features, which it gets as a matrix of numbers: {error}\n"
            "If it needs the raw columns, run it yourself and pass its out-of-sample `probabilities`."
        ) from error
    return proba
