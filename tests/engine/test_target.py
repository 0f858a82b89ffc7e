import numpy as np
import pytest

from benchmarks.datasets import Dataset
from benchmarks.target import stops
from relabel.correction import Correction
from relabel.target import cautious_accuracy, reached
from tests.engine.cases import simulated


def sums(n_tasks, p):
    return n_tasks, n_tasks * p, n_tasks * p * (1 - p)


def test_a_small_project_needs_a_wider_margin():
    assert cautious_accuracy(*sums(50, 0.95)) < cautious_accuracy(*sums(5000, 0.95)) < 0.95


def test_a_high_target_is_within_reach_of_settled_labels():
    assert reached(0.995, *sums(2000, 0.997))
    assert not reached(0.998, *sums(2000, 0.997))


def test_wrong_labels_that_an_audit_found_are_not_multiplied():
    n_tasks, confidence, variance = sums(10_000, 0.99)
    corrected = Correction(0.99, 900, 1000).apply_to_sum(confidence, n_tasks)
    assert cautious_accuracy(n_tasks, corrected, variance) == pytest.approx(corrected / n_tasks)
    assert cautious_accuracy(*sums(n_tasks, corrected / n_tasks)) < corrected / n_tasks - 0.02


def test_no_labels_reach_no_target():
    assert not reached(0.5, 0, 0.0, 0.0)


@pytest.mark.parametrize("hard_share", [0.0, 0.2])
def test_simulated_projects_stop_at_most_a_point_short(hard_share):
    shortfalls = []
    for seed in range(4):
        votes, truth = simulated(np.linspace(0.75, 0.95, 7), 250, 7, 3, seed, hard_share=hard_share)
        shortfalls += [stop["short"] for stop in stops(Dataset("", votes, truth, None), seed)]
    stopped = [short for short in shortfalls if not np.isnan(short)]
    assert len(stopped) >= 4
    assert np.mean(np.array(stopped) <= 1) >= 0.9
