import numpy as np
import pytest
from scipy import sparse

from relabel.priority.model_uncertainty import forest_proba, forest_proba_cv, mu


def test_mu_follows_equation_10():
    positive = np.linspace(0, 1, 11)
    assert mu(np.column_stack([positive, 1 - positive])) == pytest.approx(0.5 - np.abs(positive - 0.5))


def test_mu_doubts_wrong_labels_more():
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=300), rng.random(300) < 0.1
    scores = mu(forest_proba(truth[:, None] * 6 + rng.normal(size=(300, 4)), truth ^ wrong, 2, seed=0))
    assert scores[wrong].mean() > 2 * scores[~wrong].mean()


def test_only_the_cross_validated_forest_cannot_memorize():
    rng = np.random.default_rng(0)
    matrix, labels = rng.normal(size=(200, 3)), rng.integers(2, size=200)
    assert (forest_proba(matrix, labels, 2, seed=0).argmax(axis=1) == labels).mean() > 0.9
    assert (forest_proba_cv(matrix, labels, 2, seed=0).argmax(axis=1) == labels).mean() < 0.65


@pytest.mark.parametrize("forest", [forest_proba, forest_proba_cv])
@pytest.mark.parametrize("layout", [np.asarray, sparse.coo_array])
def test_unlabeled_tasks_are_scored_and_classes_keep_their_columns(forest, layout):
    truth = np.tile([3, 999], 15)
    labels = np.where(np.arange(30) < 20, truth, -1)
    proba = forest(layout(truth[:, None].astype(float)), labels, 1000, seed=0)
    assert proba.shape == (30, 1000)
    assert proba.argmax(axis=1).tolist() == truth.tolist()


@pytest.mark.parametrize("forest", [forest_proba, forest_proba_cv])
@pytest.mark.parametrize("labels", [[-1, -1, -1], [1, -1, -1], [1, 1, 1]])
@pytest.mark.parametrize("columns", [0, 2])
def test_little_to_learn_from_still_gives_probabilities(forest, labels, columns):
    assert forest(np.ones((3, columns)), np.array(labels), 2, seed=0).sum(axis=1) == pytest.approx(1)
