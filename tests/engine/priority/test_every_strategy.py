"""The contract of a priority strategy. A new line in STRATEGIES is picked up here."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import relabel
from benchmarks.datasets import as_table
from relabel.live import refit
from relabel.priority import STRATEGIES
from tests.engine.cases import any_votes, quick, simulated, written

pytestmark = pytest.mark.filterwarnings("error")
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


@pytest.fixture(scope="module")
def project():
    votes, truth = simulated([0.7] * 5, 40, n_classes=3)
    votes = votes.select(np.random.default_rng(0).random(len(votes)) < 0.6)
    features = pd.DataFrame({"x": truth + np.random.default_rng(0).normal(size=40)})
    return votes, features, relabel.aggregate(as_table(votes), features)


@every_strategy
def test_every_task_gets_a_finite_score_and_the_same_one_again(project, strategy):
    result = project[2]
    scores = relabel.prioritize(result, strategy)
    assert scores.index.equals(result.labels.index)
    assert np.isfinite(scores).all() and scores.nunique() > 1
    assert scores.equals(relabel.prioritize(result, strategy))


@every_strategy
def test_the_service_orders_any_subset_as_prioritize_orders_all(project, strategy):
    votes, features, result = project
    scorer, context = refit(votes, features, None, strategy)
    keep = np.arange(votes.n_tasks) % 3 == 0
    expected = STRATEGIES[strategy].non_negative(relabel.prioritize(result, strategy).to_numpy()[keep])
    assert scorer.score(votes.on_tasks(keep), context[keep]).priority == pytest.approx(expected)


@every_strategy
@settings(quick, max_examples=10)
@given(any_votes())
def test_the_service_gets_non_negative_scores_from_any_votes(strategy, votes):
    scorer, context = refit(votes, None, None, strategy)
    for rows in (context, np.full_like(context, np.nan)):
        priority = scorer.score(votes, rows).priority
        assert np.isfinite(priority).all() and (priority >= 0).all()


@pytest.mark.parametrize("strategy", [name for name, strategy in STRATEGIES.items() if strategy.forest is None])
def test_a_split_task_is_asked_before_a_unanimous_one(strategy):
    result = relabel.aggregate(written(t1="a=cat b=cat c=cat", t2="a=cat b=dog"))
    scores = relabel.prioritize(result, strategy)
    assert scores["t2"] > scores["t1"]
    assert result.agreement.raw == pytest.approx(3 / 5)


@pytest.mark.parametrize(("joint", "part"), [("lmu", "lu"), ("nlmu", "nlu")])
def test_joint_scores_are_geometric_means(project, joint, part):
    score = {name: relabel.prioritize(project[2], name).to_numpy() for name in (joint, part, "mu")}
    assert score[joint] == pytest.approx(np.sqrt(score[part] * score["mu"]))


def test_auto_asks_an_unlabeled_task_first_and_gold_never():
    votes = written(t1="a=cat b=dog", t2="a=cat b=dog", t3="a=")
    scores = relabel.prioritize(relabel.aggregate(votes, gold=pd.Series({"t1": "cat"})))
    assert scores["t3"] > scores["t2"] > scores["t1"] == 0


@pytest.mark.parametrize(("strategy", "message"), [("best", "Choose one of: auto, grr"), ("nlmu", "Pass `features`")])
def test_a_strategy_that_cannot_run_says_why(strategy, message):
    with pytest.raises(relabel.RelabelError, match=message):
        relabel.prioritize(relabel.aggregate(written(t1="a=cat")), strategy)
