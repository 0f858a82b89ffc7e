from itertools import islice

import numpy as np
import pandas as pd
import pytest

import relabel
from benchmarks import small_teams
from benchmarks.datasets import Dataset, as_table
from benchmarks.dips import dip
from benchmarks.small_teams import SCENARIOS, simulated_features
from relabel.aggregation.auto import crowd
from relabel.live import refit
from relabel.simulation.replay import accuracy, engine, replay
from relabel.votes import Votes
from tests.engine.cases import lopsided, simulated, written

pytestmark = pytest.mark.filterwarnings("error")


def right(result, truth):
    return accuracy(result.proba.to_numpy(), truth)


@pytest.mark.parametrize("name", SCENARIOS)
def test_small_projects_lose_nothing_to_majority_and_are_not_overrated(name):
    figures = small_teams.measure(SCENARIOS[name], seeds=2 if SCENARIOS[name].separation is not None else 10)
    assert figures["auto"] > figures["majority"] - 1
    assert figures["auto claims"] < figures["auto"] + 3


@pytest.mark.parametrize(
    "name",
    ["One of three is reliably wrong", "One of five is reliably wrong", "The same, with features", "A class of 2%"],
)
def test_it_gains_much_where_majority_is_misled(name):
    figures = small_teams.measure(SCENARIOS[name], seeds=3)
    assert figures["auto"] > figures["majority"] + 5


def test_a_same_clicker_does_not_hand_their_class_every_task():
    for seed in range(12):
        votes = SCENARIOS["One of three always clicks the same"].draw(seed).votes
        assert (relabel.aggregate(as_table(votes)).labels[votes.counts[:, 1] == 2] == 1).all()


def test_busy_annotators_who_like_one_answer_do_not_sink_the_first_repeats():
    dips = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        truth, task = rng.integers(2, size=800), np.repeat(np.arange(800), 6)
        is_busy = rng.random(len(task)) < 0.4
        annotator = np.where(is_busy, 0, 6 + 6 * rng.integers(15, size=len(task))) + np.arange(len(task)) % 6
        label = np.where(is_busy, rng.random(len(task)) < 0.8, truth[task] ^ (rng.random(len(task)) < 0.12))
        votes = Votes(task, annotator, label.astype(int), 800, 96, 2)
        dips.append(dip(Dataset("", votes, truth, None), seed, rounds=3)["Worst dip"])
    assert np.mean(dips) < 3


def test_a_careful_team_finds_its_rare_class():
    figures = small_teams.measure(SCENARIOS["A class of 2%, careful annotators"], seeds=10)
    assert figures["Recall of rare, auto"] > figures["Recall of rare, majority"] - 5


def test_annotators_are_not_underrated_early_in_a_project_of_many_classes():
    errors = []
    for seed in range(10):
        votes, truth = simulated(np.linspace(0.5, 0.9, 8), 300, 7, 12, seed)
        _, early = (played.votes for played in islice(replay(votes, engine(), seed), 2))
        errors.append(
            refit(early, None, None)[0].annotators.accuracy.mean() - np.mean(early.label == truth[early.task])
        )
    assert abs(np.mean(errors)) < 0.04


def test_unchecked_votes_stand_and_settle_nothing():
    labels = (np.arange(2000) % 200 == 0).astype(int)
    result = relabel.aggregate(pd.DataFrame({"task": range(2000), "worker": np.arange(2000) % 3, "label": labels}))
    assert (result.labels == labels).all()
    assert (result.states == "unsettled").all()


def test_a_few_agreeing_votes_settle_nothing():
    assert "settled" not in relabel.aggregate(written(t1="a=cat b=cat", t2="a=dog b=dog")).states.tolist()


def test_held_out_votes_choose_the_model():
    assert refit(simulated(np.linspace(0.5, 0.9, 8), 600, 5, 3)[0], None, None)[0].crowd.detail_share < 0.1
    votes, truth = lopsided()
    assert refit(votes, None, None)[0].crowd.detail_share > 0.99
    table = as_table(votes)
    assert right(relabel.aggregate(table), truth) > right(relabel.aggregate(table, method="majority"), truth) + 0.08


@pytest.mark.parametrize("hard_share", [0.0, 0.3])
def test_the_claim_is_close_to_the_truth_with_and_without_hard_tasks(hard_share):
    votes, truth = simulated(np.linspace(0.6, 0.95, 10), 3000, 5, 4, hard_share=hard_share)
    result = relabel.aggregate(as_table(votes))
    assert result.estimated_accuracy == pytest.approx(right(result, truth), abs=0.015)
    assert (result.labels == truth)[result.states == "settled"].mean() > 0.99


def test_annotators_accuracy_is_recovered():
    skill = np.linspace(0.5, 0.95, 6)
    annotators = relabel.aggregate(as_table(simulated(skill, 1500, 5, 4)[0])).annotators
    assert annotators["accuracy"].to_numpy() == pytest.approx(skill, abs=0.04)


def test_fitting_on_a_sample_first_ends_near_the_full_fit(monkeypatch):
    votes, truth = lopsided(3000)
    table = as_table(votes)
    full = relabel.aggregate(table)
    monkeypatch.setattr(crowd, "SAMPLE_CHECKS", 2000)
    sampled = relabel.aggregate(table)
    assert not sampled.proba.equals(full.proba)
    assert right(sampled, truth) == pytest.approx(right(full, truth), abs=0.01)


def test_many_classes_and_annotators_need_no_table_of_their_product():
    rng = np.random.default_rng(0)
    truth, task = rng.integers(1000, size=1500), np.repeat(np.arange(1500), 4)
    label = np.where(rng.random(len(task)) < 0.9, truth[task], rng.integers(1000, size=len(task)))
    table = pd.DataFrame({"task": task, "worker": rng.integers(50_000, size=len(task)), "label": label})
    assert (relabel.aggregate(table).labels == truth).mean() > 0.98


def test_useless_features_get_next_to_no_weight():
    votes, truth = simulated([0.8] * 5)
    noise = simulated_features(truth, 0.0, np.random.default_rng(1))
    plain, with_noise = (relabel.aggregate(as_table(votes), features).proba for features in (None, noise))
    assert (plain - with_noise).abs().mean(axis=None) < 0.02


def test_row_order_of_votes_and_features_changes_nothing():
    votes, truth = simulated([0.7] * 5, 80)
    table, features = as_table(votes), simulated_features(truth, 2.0, np.random.default_rng(1))
    shuffled = relabel.aggregate(table.sample(frac=1, random_state=0), features.sample(frac=1, random_state=0))
    assert shuffled.proba.equals(relabel.aggregate(table, features).proba)
