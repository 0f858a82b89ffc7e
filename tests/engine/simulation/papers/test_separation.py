import numpy as np
import pytest

from relabel.simulation.papers.separation import compare_scores, gold_uncertainty, separation
from relabel.simulation.papers.trial import draw_counts


def test_gold_follows_equation_6():
    for_class_1, for_class_0 = 0.7 * 0.6**2 * 0.4, 0.3 * 0.4**2 * 0.6
    assert gold_uncertainty(np.array([[1, 2]]), 0.6, 0.7) == pytest.approx(for_class_0 / (for_class_0 + for_class_1))
    assert gold_uncertainty(np.array([[2, 1]]), 0.6, 0.3) == pytest.approx(for_class_0 / (for_class_0 + for_class_1))


def test_separation_counts_ordered_pairs_and_half_of_the_ties():
    assert separation(np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, True, False, False])) == 3.5 / 4
    assert np.isnan(separation(np.array([0.9, 0.5]), np.array([False, False])))


def test_nlu_is_close_to_gold_on_imbalanced_classes_and_lu_is_not():
    rng = np.random.default_rng(0)
    truth = (rng.random(2000) < 0.9).astype(int)
    scores = compare_scores(draw_counts(truth, 5, 0.6, rng), truth, 0.6, 0.9)
    assert scores["NLU"] == pytest.approx(scores["Gold"], abs=0.03)
    assert scores["LU"] < scores["Gold"] - 0.2
