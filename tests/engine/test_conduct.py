import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relabel import RelabelError, conduct
from relabel.conduct import Conduct, beliefs_without_each_vote, review
from relabel.live import refit
from relabel.simulation.annotators import Team
from relabel.simulation.replay import engine, replay
from relabel.votes import NO_LABEL, Votes


def reviewed(votes):
    scorer, context = refit(votes, None, None)
    return review(votes, beliefs_without_each_vote(scorer, votes, context))


def flagged(votes):
    return {annotator: entry.flag for annotator, entry in enumerate(reviewed(votes)) if entry.flag}


def project(shares=(0.5, 0.5)):
    """Three votes on each of 1,200 tasks by six good annotators, and the places of annotator 0's votes."""
    rng = np.random.default_rng(0)
    votes = Team(np.full(6, 0.9), len(shares)).vote(rng.choice(len(shares), 1200, p=shares), 3, rng)
    return votes, np.flatnonzero(votes.annotator == 0), rng


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.9, 0.1), (0.25,) * 4])
def test_someone_who_guesses_in_the_right_proportions_is_flagged(shares):
    votes, own, rng = project(shares)
    votes.label[own] = rng.choice(len(shares), len(own), p=shares)
    assert {annotator: flag.kind for annotator, flag in flagged(votes).items()} == {0: "guessing"}


def test_always_clicking_the_common_class_is_flagged_although_it_is_mostly_right():
    votes, own, _ = project((0.92, 0.08))
    votes.label[own] = 0
    flags = flagged(votes)
    assert list(flags) == [0]
    assert f"same answer on {len(own)} of {len(own)}" in flags[0].sentence


def test_a_drop_is_flagged_with_its_size_and_time_and_shows_in_the_trend():
    votes, own, rng = project()
    votes.label[own[-200:]] = rng.integers(2, size=200)
    suspect, *others = reviewed(votes)
    assert suspect.flag.kind == "getting worse"
    assert list(map(int, re.findall(r"\d+", suspect.flag.sentence))) == pytest.approx([90, 52, 200], rel=0.2)
    assert suspect.trend[0] > 0.8 > 0.7 > suspect.trend[-1]
    assert not any(other.flag for other in others)
    assert np.mean([other.trend for other in others]) == pytest.approx(0.9, abs=0.05)


def test_getting_better_is_no_fault():
    votes, own, rng = project()
    votes.label[own[:200]] = rng.integers(2, size=200)
    assert flagged(votes) == {}


def test_honest_teams_are_left_alone_while_repeats_move_to_hard_tasks():
    alarms = 0
    for seed in range(12):
        rng, n_classes = np.random.default_rng(seed), 2 + seed % 3
        pool = Team.draw(7, n_classes, rng).vote(rng.integers(n_classes, size=400), 7, rng, hard_share=0.25)
        order, raised = {}, False
        for played, _ in zip(replay(pool, engine(), seed, round_share=0.5), range(6), strict=False):
            pairs = list(zip(played.votes.task, played.votes.annotator, strict=True))
            time = [order.setdefault(pair, len(order)) for pair in pairs]
            raised |= bool(flagged(played.votes.select(np.argsort(time))))
        alarms += raised
    assert alarms <= 1


def test_unchecked_votes_on_a_batch_of_one_class_raise_no_flag():
    task = np.arange(3000)
    label = np.where(task < 1000, 1, np.random.default_rng(0).random(3000) < 0.1).astype(int)
    assert flagged(Votes(task, task // 1000, label, 3000, 3, 2)) == {}


def test_a_team_that_agrees_on_one_class_throughout_raises_no_flag():
    votes = Team(np.ones(3), 2).vote(np.zeros(2000, dtype=int), 2, np.random.default_rng(0))
    assert not any(entry.flag for entry in review(votes, np.tile([0.9, 0.1], (len(votes), 1))))


def test_a_belief_is_the_score_of_the_task_without_that_vote(monkeypatch):
    monkeypatch.setattr(conduct, "CHUNK", 7)
    rng = np.random.default_rng(0)
    votes = Team.draw(5, 3, rng).vote(rng.integers(3, size=12), 4, rng).select(rng.permutation(48)[:30])
    gold = np.where(np.arange(12) == votes.task[0], 2, NO_LABEL)
    scorer, context = refit(votes, None, gold)
    expected = [scorer.score(votes.select(np.arange(30) != v), context, gold).proba[votes.task[v]] for v in range(30)]
    assert beliefs_without_each_vote(scorer, votes, context, gold) == pytest.approx(np.array(expected), abs=1e-6)


@settings(deadline=None, derandomize=True, max_examples=50)
@given(st.dictionaries(st.tuples(st.integers(0, 9), st.integers(0, 3)), st.integers(0, 2)), st.integers(0, 2))
def test_any_votes_give_everyone_an_entry_even_against_gold(cast, gold):
    task, annotator = np.array(list(cast), dtype=int).reshape(-1, 2).T
    votes = Votes(task, annotator, np.array(list(cast.values()), dtype=int), 10, 5, 3)
    entries = review(votes, np.tile(np.eye(3)[gold], (len(votes), 1)))
    assert [bool(entry.trend) for entry in entries] == [n > 0 for n in votes.per_annotator]
    assert all(0 <= point <= 1 for entry in entries for point in entry.trend)
    assert entries[4] == Conduct()


def test_beliefs_per_task_are_refused():
    votes, _, _ = project()
    with pytest.raises(RelabelError, match="one row per vote"):
        review(votes, np.full((votes.n_tasks, 2), 0.5))
