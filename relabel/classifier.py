"""A classifier for new tasks, trained on what the votes established. It is plain scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import has_fit_parameter

from relabel.aggregation.joint_em import joint_posterior
from relabel.errors import RelabelError
from relabel.features.encoder import make_encoder
from relabel.features.gaussian import embed
from relabel.features.own_classifier import check_classifier, reducer_for
from relabel.multiplied_examples import multiplied_examples
from relabel.numerics import normalize
from relabel.result import Result
from relabel.states import with_gold
from relabel.votes import NO_LABEL, Bools, Floats, Ints

N_FOLDS = 3
MIN_TO_COMPARE = 30  # Labeled tasks. With fewer, cross-validation would pick a candidate by luck.
MIN_SHARE = 0.05  # Of the likeliest class. Copies of a task for rarer classes cost time and change little.
N_TREES, TRIAL_TREES = 100, 30  # Fewer are enough to tell whether trees suit the data.
TREE_CELLS = 100_000  # Leaves times classes in one tree, which keeps a saved forest under about 200 MB


def train_classifier(result: Result, estimator: Any = None) -> Pipeline:
    """Fit a pipeline that takes raw features, with the columns that `aggregate` was given, and predicts labels.

    Each task counts by its label's probabilities. Tasks without votes get theirs from joint EM, and are used if that
    predicts held-out votes better. The same test chooses between logistic regression and extra trees, unless there
    is an `estimator`: any scikit-learn classifier, here or given to `aggregate`. A copy of it is fitted on numbers.

        model = relabel.train_classifier(relabel.aggregate(votes, features))
        model.predict(new_features)
    """
    problem, proba = result.problem, result.verdicts.proba
    labeled = result.verdicts.label != NO_LABEL
    encoder = None if problem.features is None else make_encoder(problem.features)
    if encoder is None:
        raise RelabelError("A classifier needs features that tell tasks apart. Give the tasks' text or fields.")
    if len(np.unique(result.verdicts.label[labeled])) < 2:
        raise RelabelError("A classifier needs labeled tasks of at least two classes. Collect more votes first.")
    matrix = encoder.fit_transform(problem.features)
    steps = [("encode", encoder)]

    candidates = _candidates(problem.classifier if estimator is None else estimator, matrix, proba, problem.seed)
    points = None if labeled.all() else embed(matrix, problem.seed)
    if (reduce := reducer_for(candidates[0], matrix, problem.seed)) is not None:
        matrix, steps = reduce.fit_transform(matrix), [*steps, ("reduce", reduce)]

    model, use_unlabeled = _choose(candidates, matrix, points, result, labeled)
    if estimator is None and problem.classifier is None and isinstance(model, ExtraTreesClassifier):
        model.set_params(n_estimators=N_TREES)
    targets = _targets(result, labeled, labeled, points if use_unlabeled else None)
    return Pipeline([*steps, ("classify", _fit(model, matrix, targets, _names(result.coded.classes)))])


def _candidates(estimator: Any, matrix: Any, proba: Floats, seed: int) -> list[Any]:
    if estimator is not None:
        check_classifier(estimator)
        return [estimator]
    linear = LogisticRegression(max_iter=1000, tol=1e-3)
    if sparse.issparse(matrix):  # On text, trees are slower and no better.
        return [linear]
    leaf = max(2, proba.size // TREE_CELLS)
    return [linear, ExtraTreesClassifier(TRIAL_TREES, min_samples_leaf=leaf, random_state=seed)]


def _choose(
    candidates: list[Any], matrix: Any, points: Floats | None, result: Result, labeled: Bools
) -> tuple[Any, bool]:
    """The candidate that best predicts held-out votes, and whether it does so with the unlabeled tasks.

    The votes judge, not the labels: those already lean toward the classifier that helped to make them.
    """
    uses = [None] if points is None else [None, points]
    if labeled.sum() < MIN_TO_COMPARE or len(candidates) * len(uses) == 1:
        return candidates[0], False
    problem = result.problem
    shares = with_gold(normalize(problem.votes.counts), problem.gold)  # (T, K)
    codes, agreement = np.arange(shares.shape[1]), np.zeros((len(uses), len(candidates)))
    order = np.random.default_rng(problem.seed).permutation(np.flatnonzero(labeled))
    order = order[np.argsort(result.verdicts.label[order], kind="stable")]  # Deals each class evenly to the folds.
    for fold in range(N_FOLDS):
        held_out, train = order[fold::N_FOLDS], labeled.copy()
        train[held_out] = False
        if len(np.unique(result.verdicts.label[train])) < 2:
            continue
        for row, use in enumerate(uses):
            targets = _targets(result, labeled, train, use)
            for column, candidate in enumerate(candidates):
                predicted = _fit(candidate, matrix, targets, codes).predict(matrix[held_out])
                agreement[row, column] += shares[held_out, predicted].sum()
    row, column = divmod(int(agreement.argmax()), len(candidates))
    return candidates[column], row == 1


def _targets(result: Result, labeled: Bools, train: Bools, points: Floats | None) -> Floats:
    """(T, K) the weight of each task in each class. Labeled tasks outside `train` have none, and tell EM nothing."""
    problem = result.problem
    proba = np.where(train[:, None], result.verdicts.proba, 0.0)
    # A tie that `result` broke must fall the same way for an estimator that takes only the likeliest class.
    proba[train, result.verdicts.label[train]] *= 1 + 1e-6
    if points is not None:
        votes = problem.votes.select(train[problem.votes.task])
        inferred = joint_posterior(votes, np.where(train, problem.gold, NO_LABEL), points)
        # However many they are, the unlabeled tasks together weigh no more than the labeled ones.
        proba[~labeled] = inferred[~labeled] * min(1.0, train.sum() / (~labeled).sum())
    return proba


def _fit(estimator: Any, matrix: Any, targets: Floats, names: Ints) -> Any:
    if has_fit_parameter(estimator, "sample_weight"):
        task, label, weight = multiplied_examples(targets, MIN_SHARE)
        return clone(estimator).fit(matrix[task], names[label], sample_weight=weight)
    task = np.flatnonzero(targets.any(axis=1))
    return clone(estimator).fit(matrix[task], names[targets[task].argmax(axis=1)])


def _names(classes: pd.Index) -> Any:
    """The classes with their own type, or as strings where scikit-learn would refuse that: 0.5, or 1 beside "a"."""
    names = classes.infer_objects().to_numpy()
    is_plain = names.dtype.kind in "iub" or (names.dtype.kind == "f" and type_of_target(names) != "continuous")
    return names if is_plain else np.array([str(name) for name in classes], dtype=object)
