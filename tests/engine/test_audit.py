import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

import relabel
from relabel.audit import certify, draw_positions, sample_size


@pytest.fixture
def result():
    """200 tasks that all get "cat", and one with no vote."""
    votes = pd.DataFrame({"task": [f"t{i}" for i in range(200)], "worker": "ann", "label": "cat"})
    features = pd.DataFrame({"size": [1.0]}, index=["unlabeled"])
    return relabel.aggregate(votes, features, classes=["cat", "dog"], method="majority")


@pytest.mark.parametrize(("population", "n"), [(30, 7), (108, 100), (584, 100), (2000, 100)])
def test_each_bound_holds_95_percent_of_the_time_whatever_the_accuracy(population, n):
    certificates = [certify(right, n, population) for right in range(n + 1)]
    n_right = np.arange(population + 1)[:, None]
    chance, truth = hypergeom.pmf(np.arange(n + 1), population, n_right, n), n_right / population
    lower_holds = (chance * ([c.lower for c in certificates] <= truth)).sum(axis=1)
    upper_holds = (chance * ([c.upper for c in certificates] >= truth)).sum(axis=1)
    assert 0.95 - 1e-9 <= lower_holds.min() < 0.97
    assert 0.95 - 1e-9 <= upper_holds.min() < 0.97


def test_with_100_tasks_the_lower_bound_is_within_10_points_in_any_project():
    certificates = [certify(right, 100, 10**7) for right in range(101)]
    assert max(c.estimate - c.lower for c in certificates) < 0.1


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 60), st.integers(1, 60), st.integers(0, 10**6))
def test_bounds_surround_the_estimate_and_rise_with_each_right_answer(right, wrong, unseen):
    n = right + wrong
    worse, better = certify(right, n, n + unseen), certify(right + 1, n, n + unseen)
    assert 0 <= worse.lower <= worse.estimate <= worse.upper <= better.upper <= 1
    assert worse.lower <= better.lower


def test_checking_every_task_leaves_no_doubt():
    certificate = certify(45, 50, 50)
    assert certificate.lower == certificate.upper == 0.9


@pytest.mark.parametrize(("margin", "population", "accuracy"), [(0.05, 10_000, 0.9), (0.1, 300, 0.5), (0.01, 10**6, 1)])
def test_the_sample_size_buys_the_margin_and_little_more(margin, population, accuracy):
    def margin_of(n):
        certificate = certify(int(accuracy * n), n, population)
        return certificate.estimate - certificate.lower

    n = sample_size(margin, population, accuracy)
    assert margin_of(n) <= margin + 1e-4 < margin_of(int(0.8 * n))


def test_a_tiny_margin_needs_every_task():
    assert sample_size(0.0001, 50) == 50
    assert sample_size(0.05, 1) == 1


def test_every_task_is_as_likely_to_be_drawn():
    drawn = np.bincount(np.concatenate([draw_positions(20, 5, seed) for seed in range(2000)]))
    assert np.abs(drawn - 500).max() < 80


def test_a_draw_follows_its_seed_and_holds_only_labeled_tasks(result):
    tasks = relabel.draw_audit(result, 50, seed=1).tasks
    assert tasks.is_unique
    assert tasks.equals(relabel.draw_audit(result, 50, seed=1).tasks)
    assert set(tasks) != set(relabel.draw_audit(result, 50, seed=2).tasks)
    assert set(relabel.draw_audit(result, 999).tasks) == set(result.labels.index) - {"unlabeled"}


def test_the_certificate_is_about_the_labels_at_the_draw(result):
    audit = relabel.draw_audit(result, 50)
    result.labels[:] = "dog"
    answers = pd.Series(["cat"] * 40 + ["dog"] * 9 + ["a class nobody chose"], audit.tasks)
    answers["not sampled"] = "dog"
    assert audit.certify(answers.sort_index()) == certify(40, 50, 200)
    assert "cat" not in repr(audit)


@pytest.mark.parametrize("spoil", [lambda answers: answers.iloc[1:], lambda answers: answers.shift()])
def test_a_partly_answered_sample_gets_no_certificate(result, spoil):
    audit = relabel.draw_audit(result, 50)
    with pytest.raises(relabel.RelabelError, match="no answer for 1 of the 50"):
        audit.certify(spoil(pd.Series("cat", audit.tasks)))


def test_answers_of_another_type_are_refused_and_not_counted_wrong():
    audit = relabel.draw_audit(relabel.aggregate(pd.DataFrame({"task": [1, 2], "worker": 1, "label": [0, 1]})), 2)
    with pytest.raises(relabel.RelabelError, match="type"):
        audit.certify(pd.Series({1: "0", 2: "1"}))
    assert audit.certify(pd.Series({1: 0.0, 2: 1.0})).estimate == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: relabel.draw_audit(result, 0), "from 1 up"),
        (lambda result: relabel.draw_audit(result, 2.5), "whole number"),
        (lambda result: relabel.draw_audit(result, 5, seed=-1), "seed"),
        (lambda result: relabel.draw_audit(result, 5).certify({}), "Series"),
        (lambda result: relabel.draw_audit(result, 5).certify(pd.Series(["cat"] * 2, ["t1"] * 2)), "one row per task"),
        (lambda _: draw_positions(0, 5, 0), "nothing to audit"),
        (lambda _: certify(6, 5, 10), "impossible"),
        (lambda _: sample_size(5, 100), "0.05 for 5 points"),
        (lambda _: sample_size(0.05, 100, 90), "0.9 for 90%"),
    ],
)
def test_bad_input_is_explained(result, call, message):
    with pytest.raises(relabel.RelabelError, match=message):
        call(result)
