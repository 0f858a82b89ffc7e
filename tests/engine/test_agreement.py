import numpy as np
import pytest

from relabel.agreement import agreement


def test_alpha_matches_a_hand_calculation_and_ignores_lone_votes():
    # Coincidences: 2 + 1 of class 0 with itself and 2 of class 1, among 7 pairable votes of which 4 are class 0.
    found = agreement(np.array([[2, 0], [2, 1], [0, 2], [1, 0]]))
    assert found.raw == pytest.approx(5 / 7)
    assert found.alpha == pytest.approx(1 - (7 - 1) * 2 / (2 * 4 * 3))


def test_without_overlap_there_is_no_agreement_to_measure():
    found = agreement(np.array([[1, 0], [0, 1]]))
    assert (found.raw, found.alpha, found.reason) == (None, None, "No task has two votes yet.")
