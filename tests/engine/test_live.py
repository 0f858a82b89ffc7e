from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import relabel
from benchmarks.datasets import as_table
from benchmarks.small_teams import simulated_features
from relabel.live import Scorer, refit
from relabel.votes import Votes
from tests.engine.cases import lopsided, simulated

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module", params=["plain", "detailed", "features"])
def project(request):
    votes, truth = lopsided(300) if request.param == "detailed" else simulated([0.6, 0.7, 0.9], 100, 2, 3)
    features = simulated_features(truth, 2.0, np.random.default_rng(0)) if request.param == "features" else None
    gold = np.where(np.arange(len(truth)) < 5, truth, -1)
    return votes, features, gold, *refit(votes, features, gold)


def test_the_scorer_gives_what_aggregate_gives(project):
    votes, features, gold, scorer, context = project
    scores, result = (
        scorer.score(votes, context, gold),
        relabel.aggregate(as_table(votes), features, pd.Series(gold[:5])),
    )
    assert scores.proba == pytest.approx(result.proba.to_numpy(), abs=1e-9)
    assert scores.state.tolist() == result.states.tolist()
    assert scorer.annotators.accuracy == pytest.approx(result.annotators["accuracy"].to_numpy())


def test_a_stored_scorer_scores_one_task_as_the_fresh_one_scores_all(project):
    votes, _, gold, scorer, context = project
    keep = np.arange(votes.n_tasks) == 17
    alone = Scorer.from_bytes(scorer.to_bytes()).score(votes.on_tasks(keep), context[keep], gold[keep])
    assert alone.proba == pytest.approx(scorer.score(votes, context, gold).proba[keep], abs=1e-12)


def test_newcomers_count_like_the_team_on_tasks_that_the_fit_never_saw(project):
    votes, *_, scorer, _ = project
    first = votes.n_annotators
    new = Votes(np.array([0, 1]), np.array([first, first + 40]), np.array([2, 2]), 3, first + 41, 3)
    scores = scorer.score(new, np.full((3, scorer.context_width), np.nan))
    assert scores.label.tolist() == [2, 2, -1]
    assert scores.state.tolist() == ["unsettled", "unsettled", "unlabeled"]
    assert scores.proba[0] == pytest.approx(scores.proba[1])
    assert scorer.confusion(first + 40).sum(axis=1) == pytest.approx(1)


def test_confusions_show_who_confuses_what():
    scorer, _ = refit(lopsided()[0], None, None)
    assert scorer.confusion(0)[1, 0] > 0.6
    assert scorer.confusion(7)[1, 1] > 0.7


def test_votes_in_time_order_score_like_sorted_ones():
    votes, _ = lopsided(200)
    shuffled = votes.select(np.random.default_rng(0).permutation(len(votes)))
    scorer, context = refit(votes, None, None)
    assert refit(shuffled, None, None)[0].score(shuffled, context).proba == pytest.approx(
        scorer.score(votes, context).proba, abs=1e-4
    )


@pytest.mark.parametrize("n_tasks", [0, 30])
def test_a_refit_without_votes_is_an_untrained_scorer(n_tasks):
    nothing = Votes(*np.zeros((3, 0), dtype=int), n_tasks, 0, 4)
    scorer, context = refit(nothing, pd.DataFrame({"x": range(n_tasks)}), None)
    assert scorer.score(nothing, context).state.tolist() == ["unlabeled"] * n_tasks
    one = replace(nothing, task=np.array([0]), annotator=np.array([0]), label=np.array([3]), n_tasks=1, n_annotators=1)
    unseen = np.full((1, scorer.context_width), np.nan)
    assert (
        scorer.score(one, unseen).confidence == Scorer.untrained(4).score(one, unseen).confidence == pytest.approx(0.7)
    )
