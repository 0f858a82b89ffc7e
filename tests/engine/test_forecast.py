import math
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relabel import RelabelError
from relabel.annotators import Annotators
from relabel.correction import Correction
from relabel.forecast import Forecast, Labels, forecast
from relabel.live import Scorer, refit
from relabel.plausible_teams import from_votes
from relabel.simulation.annotators import Team
from relabel.simulation.replay import engine, replay
from relabel.target import reached
from relabel.votes import Votes


def voted(skill, per_task=2, n_tasks=500, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    return Team(np.array(skill), n_classes).vote(rng.integers(n_classes, size=n_tasks), per_task, rng)


def forecast_of(votes, max_labels=7, n_tasks=None, gold=None, features=None, **options):
    scorer, context = refit(votes, features, gold)
    proba, prior = (scorer.score(some, context, gold).proba for some in (votes, votes.select(np.arange(0))))
    n_tasks = n_tasks or votes.n_tasks
    return forecast(proba, votes.per_task, n_tasks, scorer.annotators, max_labels, votes=votes, prior=prior, **options)


def test_halfway_through_it_is_near_what_the_project_then_takes():
    errors, covered = [], []
    for seed in range(30):
        rng, rounds = np.random.default_rng(seed), []
        pool = voted(rng.uniform(0.7, 0.9, 8), 7, 600, 3 + seed % 3, seed)
        for played in replay(pool, engine(), seed, round_share=0.1):
            rounds.append(played.votes)
            p = played.proba.max(axis=1)
            if reached(0.97, len(p), p.sum(), p @ (1 - p)):
                break
        halfway = min(rounds[1:], key=lambda votes: abs(len(votes) - len(rounds[-1]) / 2))
        need, left = forecast_of(halfway).labels_to_reach(0.97), len(rounds[-1]) - len(halfway)
        errors.append(abs((need.expected or math.inf) / left - 1))
        covered.append((need.low or math.inf) <= left <= (need.high or math.inf))
    assert np.median(errors) <= 0.4  # Thirty small projects show a gross fault. The benchmark measures the error.
    assert sum(covered) >= 20


def test_the_votes_show_who_is_good_and_fewer_of_them_leave_more_open():
    skill, rng = [0.95, 0.8, 0.8, 0.65, 1 / 3], np.random.default_rng(0)
    few, many = (from_votes(voted(skill, 3, n), np.full((n, 3), 1 / 3), 30, rng).skill for n in (40, 1000))
    assert many.mean(axis=0) == pytest.approx(skill, abs=0.05)
    assert few.std(axis=0).mean() > 2 * many.std(axis=0).mean()


def test_a_higher_target_or_a_weaker_team_costs_more():
    good, weak = forecast_of(voted([0.9] * 7)), forecast_of(voted([0.8] * 7))
    assert 0 < good.labels_to_reach(0.96).expected < good.labels_to_reach(0.98).expected
    assert good.labels_to_reach(0.96).expected < weak.labels_to_reach(0.96).expected
    assert good.labels_to_reach(0.5) == Labels(0, 0, 0)


def test_a_small_weak_team_puts_a_high_target_out_of_reach():
    made = forecast_of(voted([0.7] * 3), max_labels=3)
    assert made.labels_to_reach(0.98) == Labels(None, None, None)
    assert made.describe(0.98).startswith("98% is out of reach with this team")
    assert made.labels_to_settle().expected == pytest.approx(500, rel=0.05)


def test_a_classifier_leaves_the_cost_of_settling_more_open_but_within_the_limit_per_task():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    votes = Team(np.full(7, 0.85), 2).vote(truth, 2, rng)
    features = pd.DataFrame({"hint": truth + rng.normal(0, 0.3, len(truth))})
    plain, helped = (forecast_of(votes, features=some).labels_to_settle() for some in (None, features))

    assert helped.expected < plain.expected
    assert helped.high / helped.low > 1.3 * plain.high / plain.low
    assert forecast_of(votes, max_labels=3, features=features).labels_to_settle().high <= len(truth)


def test_an_audit_that_finds_shared_mistakes_puts_the_target_out_of_reach():
    votes = voted([0.9] * 7)
    assert forecast_of(votes).labels_to_reach(0.95).expected is not None
    assert forecast_of(votes, correction=Correction(0.95, 70, 100)).labels_to_reach(0.95).low is None


def test_first_labels_and_the_minimum_are_due_whatever_the_target_but_not_on_gold():
    votes = voted([0.9] * 7)
    votes = votes.select(votes.task < 300)
    assert forecast_of(votes, n_tasks=5000).labels_to_reach(0.5) == Labels(2000, 2000, 2000)
    assert forecast_of(votes, min_labels=3).labels_to_reach(0.5).expected == 300 + 3 * 200
    assert forecast_of(votes, gold=np.where(np.arange(500) >= 450, 0, -1)).labels_to_reach(0.5).expected == 150


def test_it_starts_from_the_projects_own_estimate():
    made = forecast_of(voted([0.85] * 7), estimate=0.87)
    assert astuple(made.accuracy_after(0)) == pytest.approx((0.87,) * 3)
    assert 0.87 < made.accuracy_after(100).expected < made.accuracy_after().expected


def test_a_settled_project_needs_nothing_and_confidences_alone_will_do():
    annotators = refit(voted([0.9] * 3), None, None)[0].annotators
    assert forecast(np.full(50, 0.999), np.full(50, 3), 50, annotators, 7).labels_to_settle() == Labels(0, 0, 0)
    assert 100 <= forecast(np.full(50, 0.9), np.full(50, 1), 50, annotators, 7).labels_to_settle().expected <= 300


@pytest.mark.parametrize(
    ("ends", "sentence"),
    [
        ([0.99] * 39, "About 1,400 more labels to reach 98%, probably between 1,100 and 1,700."),
        ([0.99] * 29 + [0.97] * 10, "About 1,300 more labels to reach 98%, and hardly fewer than 1,100, but it may"),
        ([0.99] * 5 + [0.9712] * 34, "98% is probably out of reach with this team, which can get to about 97.1%."),
    ],
)
def test_it_speaks_plainly_and_in_round_numbers(ends, sentence):
    labels = np.column_stack([np.zeros(39), np.linspace(2100, 3500, 39)])
    accuracy = np.column_stack([np.full(39, 0.97), ends])
    assert Forecast(labels, accuracy, accuracy, labels[:, -1]).describe(0.98).startswith(sentence)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(
    st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 2)), st.integers(0, 3)),
    st.integers(1, 4),
    st.integers(0, 5),
    st.floats(0.01, 0.999),
)
def test_any_small_project_gets_ranges_that_are_in_order(cast, n_classes, max_labels, target):
    task, annotator = np.array(list(cast), dtype=int).reshape(-1, 2).T
    made = forecast_of(
        Votes(task, annotator, np.array(list(cast.values()), dtype=int) % n_classes, 6, 3, n_classes), max_labels
    )
    for need in (made.labels_to_reach(target), made.labels_to_settle()):
        expected, low, high = (math.inf if count is None else count for count in astuple(need))
        assert 0 <= low <= expected <= high
    best = made.accuracy_after()
    assert 0 <= best.low <= best.expected <= best.high <= 1
    assert made.describe(target).endswith(".")


def test_before_any_vote_it_assumes_an_ordinary_team():
    made = forecast(np.full((100, 2), 0.5), np.zeros(100, dtype=int), 100, Scorer.untrained(2).annotators, 7)
    assert 100 < made.labels_to_reach(0.85).expected < 700


def test_bad_input_is_explained():
    votes = voted([0.9] * 3, n_tasks=20)
    proba, made = np.full((20, 3), 1 / 3), forecast_of(votes)
    annotators = Annotators.against(votes, proba)
    with pytest.raises(RelabelError, match="at least one task"):
        forecast(proba[:0], votes.per_task[:0], 20, annotators, 7)
    with pytest.raises(RelabelError, match="both, or neither"):
        forecast(proba, votes.per_task, 20, annotators, 7, votes=votes)
    with pytest.raises(RelabelError, match=r"0\.98 for 98%"):
        made.labels_to_reach(98)
    with pytest.raises(RelabelError, match="from 0 up"):
        made.accuracy_after(-1)
