"""A stand-in for the paper's J48: scikit-learn's tree, split by entropy and then pruned as C4.5 prunes.

Unlike J48 it splits two ways only, by information gain rather than gain ratio, and never raises a subtree.
"""

from typing import Any

import numpy as np
from scipy.special import betaincinv
from sklearn.tree import DecisionTreeClassifier

from relabel.multiplied_examples import multiplied_examples
from relabel.votes import Floats, Ints

CONFIDENCE, MIN_LEAF = 0.25, 2  # J48's defaults


def tree_proba(matrix: Any, proba: Floats, test_matrix: Any, seed: int) -> Floats:
    """Train on (T, K) hard or soft labels, and return the class shares of the leaf that each test task falls in."""
    task, label, weight = multiplied_examples(proba)
    min_leaf = min(MIN_LEAF / len(proba), 0.5)
    model = DecisionTreeClassifier(criterion="entropy", min_weight_fraction_leaf=min_leaf, random_state=seed)
    model.fit(matrix[task], label, sample_weight=weight)
    shares = np.zeros((model.tree_.node_count, proba.shape[1]))
    shares[:, model.classes_] = model.tree_.value[:, 0]
    predicted: Floats = shares[_prune(model.tree_)[model.apply(test_matrix)]]
    return predicted


def _prune(tree: Any) -> Ints:
    """The node that answers for each node, once every subtree that does no better than a leaf has become one."""
    n, left, right = tree.weighted_n_node_samples, tree.children_left, tree.children_right
    wrong = n * (1 - tree.value[:, 0].max(axis=1))
    errors = n * betaincinv(wrong + 1, n - wrong, 1 - CONFIDENCE)  # As a leaf, at the upper confidence limit
    splits = np.flatnonzero(left >= 0)  # Parents come before their children.
    is_leaf = np.ones(tree.node_count, dtype=bool)
    for node in splits[::-1]:
        as_subtree = errors[left[node]] + errors[right[node]]
        if as_subtree < errors[node]:
            errors[node], is_leaf[node] = as_subtree, False
    answers = np.arange(tree.node_count)
    for node in splits:
        if is_leaf[answers[node]]:
            answers[left[node]] = answers[right[node]] = answers[node]
    return answers
