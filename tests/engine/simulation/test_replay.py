from itertools import islice

import numpy as np
import pytest

from benchmarks.peers import majority_with
from benchmarks.small_teams import simulated_features
from relabel.simulation.replay import accuracy, accuracy_curve, engine, replay
from tests.engine.cases import simulated


def test_each_round_reveals_a_vote_on_the_top_fifth_of_tasks_that_have_one_left():
    pool, _ = simulated([0.7] * 3, 10)
    rounds = [each.votes.per_task.tolist() for each in replay(pool, lambda votes: (votes.counts, -np.arange(10.0)))]
    assert rounds[:4] == [[1] * 10, [2, 2] + [1] * 8, [3, 3] + [1] * 8, [3, 3, 2, 2] + [1] * 6]
    assert rounds[-1] == [3] * 10


def test_a_tie_scores_as_a_fair_draw_and_unknown_truth_not_at_all():
    assert accuracy(np.array([[0.5, 0.5], [0.1, 0.9], [1.0, 0.0]]), np.array([1, 1, -1])) == 0.75


def test_the_engine_leaves_a_fraction_of_fixed_overlaps_wrong_labels():
    pool, truth = simulated(np.linspace(0.5, 0.9, 8), 200, 7, 4)
    features = simulated_features(truth, 2.5, np.random.default_rng(0))
    ours, fixed = (
        next(islice(accuracy_curve(pool, truth, player), 5, None))
        for player in (engine(features), majority_with("grr"))
    )
    assert ours[0] == fixed[0] == pytest.approx(2)
    assert 1 - ours[1] < (1 - fixed[1]) / 4
