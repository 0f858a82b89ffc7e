import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relabel import RelabelError, target
from relabel.correction import Correction

MANY = 10**6


def test_a_shared_mistake_keeps_the_target_from_being_reached_however_sure_the_model_gets():
    correction = Correction(0.98, 64, 100)
    assert correction.apply(0.98, MANY) == pytest.approx(0.64, abs=0.005)
    assert target.reached(0.9, MANY, MANY, 0)
    assert not target.reached(0.7, MANY, correction.apply_to_sum(MANY, MANY), 0)


def test_one_unlucky_answer_hardly_moves_the_estimate_but_the_same_share_of_many_does():
    assert Correction(0.99, 98, 100).apply(0.99, MANY) > 0.989
    assert Correction(0.99, 9800, 10_000).apply(0.99, MANY) == pytest.approx(0.98, abs=0.001)


def test_a_modest_model_is_raised_only_as_far_as_the_audit_saw():
    correction = Correction(0.7, 90, 100)
    assert correction.apply(0.7, MANY) == pytest.approx(0.9, abs=0.005)
    assert correction.apply(0.85, MANY) <= 0.9001
    assert correction.apply(0.95, MANY) == 0.95


def test_audited_tasks_are_gold_and_need_no_correction():
    correction = Correction(1.0, 50, 100)
    assert correction.apply(1.0, 200) == pytest.approx(0.75)
    assert correction.apply(1.0, 100) == 1
    assert correction.apply_to_sum(0.0, 0) == 0


def test_an_audit_is_outdated_once_most_of_the_doubt_that_it_saw_is_gone():
    assert not Correction(0.8, 80, 100).is_outdated(0.85)
    assert Correction(0.8, 80, 100).is_outdated(0.95)
    assert not Correction(0.995, 100, 100).is_outdated(0.999)


@settings(deadline=None, derandomize=True)
@given(st.floats(0, 1), st.integers(0, 100), st.floats(0, 1), st.floats(0, 1), st.integers(1, 5000))
def test_a_stored_correction_keeps_estimates_in_range_and_in_order(claimed, right, one, other, n_labeled):
    correction = Correction(**json.loads(json.dumps(asdict(Correction(claimed, right, 100)))))
    low, high = (correction.apply(estimate, n_labeled) for estimate in sorted([one, other]))
    assert -1e-9 <= low <= high + 1e-9 <= 1 + 2e-9


def test_impossible_counts_are_refused():
    with pytest.raises(RelabelError, match="impossible"):
        Correction(0.9, 101, 100)
