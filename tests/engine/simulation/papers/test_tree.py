import numpy as np
import pytest

from relabel.simulation.papers.tree import tree_proba


def test_a_split_that_only_fits_noise_is_pruned_and_a_real_one_stays():
    real, noise = np.repeat([0, 1], 40), np.tile(np.repeat([0, 1], 20), 2)
    labels = real.copy()
    labels[[0, 1, 2, 20, 40, 60, 61, 62]] ^= 1
    proba = tree_proba(np.column_stack([real, noise]), np.eye(2)[labels], np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), 0)
    assert proba[:, 1] == pytest.approx([0.1, 0.1, 0.9, 0.9])


def test_soft_labels_reach_the_leaves_by_their_weight():
    matrix = np.repeat([[0], [1]], 20, axis=0)
    shares = np.array([[0.8, 0.2], [0.4, 0.6]])
    assert tree_proba(matrix, shares[matrix[:, 0]], np.array([[0], [1]]), 0) == pytest.approx(shares)


def test_one_class_keeps_its_column():
    assert tree_proba(np.ones((1, 1)), np.array([[0.0, 1.0]]), np.ones((1, 1)), 0).tolist() == [[0, 1]]
