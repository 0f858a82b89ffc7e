import numpy as np
import pandas as pd
import pytest

import relabel
from relabel.aggregation.joint_em import joint_posterior
from relabel.simulation.annotators import Team
from relabel.simulation.replay import accuracy


def clusters(n_tasks, n_dimensions, gap, rng):
    truth = np.arange(n_tasks) % 2
    points = rng.normal(size=(n_tasks, n_dimensions))
    points[:, 0] += gap * truth
    return (points - points.mean(axis=0)) / points.std(axis=0), truth


def aggregate(votes, points=None, **options):
    table = pd.DataFrame({"task": votes.task, "worker": votes.annotator, "label": votes.label})
    return relabel.aggregate(table, None if points is None else pd.DataFrame(points), method="joint-em", **options)


def test_features_reveal_error_rates_where_no_task_has_two_votes():
    rng = np.random.default_rng(0)
    points, truth = clusters(900, 3, 4, rng)
    result = aggregate(Team(np.array([0.95, 0.8, 0.6]), 2).vote(truth, 1, rng), points)
    assert result.annotators["accuracy"].to_numpy() == pytest.approx([0.95, 0.8, 0.6], abs=0.06)
    assert (result.labels == truth).mean() > 0.96


def test_tasks_without_votes_improve_the_classifier():
    rng = np.random.default_rng(0)
    points, truth = clusters(1000, 20, 5, rng)
    votes = Team(np.full(3, 0.9), 2).vote(truth, 1, rng)
    votes, gold = votes.select(votes.task < 60), np.full(1000, -1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(joint_posterior.__globals__, "MAX_ROUNDS", 1)  # The first round learns from the votes alone.
        supervised = accuracy(joint_posterior(votes, gold, points)[60:], truth[60:])
    assert accuracy(joint_posterior(votes, gold, points)[60:], truth[60:]) > supervised + 0.04


def test_without_features_it_outvotes_the_careless():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=500)
    votes = Team(np.array([0.95, 0.9, 0.4, 0.35, 0.35]), 3).vote(truth, 5, rng)
    assert (aggregate(votes).labels == truth).mean() > accuracy(votes.counts, truth) + 0.08


def test_clusters_that_say_nothing_about_the_class_change_no_label():
    rng = np.random.default_rng(0)
    points, _ = clusters(400, 5, 10, rng)
    votes = Team(np.full(4, 0.8), 2).vote(rng.integers(2, size=400), 1, rng)
    assert aggregate(votes, points).labels.tolist() == votes.label.tolist()


def test_gold_alone_teaches_the_classifier():
    points, truth = clusters(200, 2, 6, np.random.default_rng(0))
    votes = Team(np.ones(1), 2).vote(truth, 0, np.random.default_rng(0))
    result = aggregate(votes, points, gold=pd.Series(truth[:20]))
    assert accuracy(result.proba.to_numpy(), truth) > 0.98
