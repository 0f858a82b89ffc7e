import numpy as np
import pytest

from relabel.simulation.papers.selective import pick_top, pick_weighted, select
from relabel.simulation.papers.trial import Trial, label_quality


def trial(n_tasks):
    truth = np.arange(n_tasks) % 2
    matrix = 3 * truth[:, None] + np.random.default_rng(1).normal(size=(n_tasks, 3))
    return Trial(matrix, truth, matrix, truth, seed=0)


def final_counts(n_tasks, strategy, budget):
    *_, counts = select(trial(n_tasks), strategy, 0.6, budget)
    return counts


def test_round_robin_spends_the_budget_evenly():
    assert final_counts(50, "grr", 7).sum(axis=1).tolist() == [7] * 50


def test_entropy_starves_wrong_tasks_and_falls_behind_round_robin():
    truth = trial(1000).truth
    grr, entropy, lu = (final_counts(1000, strategy, 61) for strategy in ("grr", "entropy", "lu"))
    assert label_quality(entropy, truth) + 0.03 < label_quality(grr, truth) < label_quality(lu, truth)
    assert np.median(entropy[entropy.argmax(axis=1) != truth].sum(axis=1)) < 10


def test_mu_heals_labels_and_the_oracle_keeps_asking_about_the_same_tasks():
    truth = trial(300).truth
    healed, oracle = final_counts(300, "mu", 9), final_counts(300, "muo", 9)
    assert label_quality(healed, truth) > label_quality(oracle, truth) + 0.1
    assert oracle.sum(axis=1).max() == 3 + 2 * 15  # Picked in every round


def test_picks_follow_the_scores():
    scores, rng = np.array([0.1, 0.0, 0.3]), np.random.default_rng(0)
    assert pick_top(scores, 2, rng).tolist() == [1, 0, 1]
    assert pick_weighted(scores, 10_000, rng) / 10_000 == pytest.approx([0.25, 0, 0.75], abs=0.02)
