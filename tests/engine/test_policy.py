import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relabel.errors import RelabelError
from relabel.policy import Policy, Reason, Tally, allowance, default_budget, rank, reason_for


@pytest.mark.parametrize(
    ("policy", "state", "n_votes", "n_answered", "seen_by_all", "reason"),
    [
        ({}, "unlabeled", 0, 0, False, Reason.FIRST_LABEL),
        ({}, "unlabeled", 0, 1, False, Reason.BELOW_MINIMUM),
        ({}, "unlabeled", 0, 0, True, Reason.SKIPPED_BY_ALL),
        ({}, "unlabeled", 0, 7, False, Reason.AT_LIMIT),
        ({"goal": "model"}, "unlabeled", 0, 0, False, Reason.NEW_EXAMPLE),
        ({}, "unsettled", 1, 1, False, Reason.DOUBTFUL),
        ({}, "tied", 2, 2, True, Reason.SEEN_BY_ALL),
        ({}, "tied", 7, 7, False, Reason.AT_LIMIT),
        ({}, "settled", 1, 1, False, Reason.SETTLED),
        ({"min_labels": 3}, "settled", 2, 2, False, Reason.BELOW_MINIMUM),
        ({"min_labels": 3}, "gold", 0, 0, False, Reason.EXPERT),
    ],
)
def test_every_task_has_a_reason(policy, state, n_votes, n_answered, seen_by_all, reason):
    assert reason_for(Policy(**policy), state, n_votes, n_answered, seen_by_all) == reason


def test_the_default_budget_is_spent_plus_first_labels_plus_one_per_task():
    assert default_budget(Policy(), spent=70, tally=Tally(tasks=100, labeled=40)) == 70 + 60 + 100


def test_the_minimum_outranks_any_doubt():
    policy = Policy(min_labels=2)
    assert rank(policy, priority=0.0, n_votes=1) > rank(policy, priority=1e6, n_votes=2) > rank(policy, 0.1, 2)


def test_a_reached_target_stops_all_but_the_minimum():
    sure = sum([Tally.of_task(Reason.SETTLED, 2, 0.999)] * 500, Tally())
    allowed = allowance(Policy(budget=5000, target=0.9), 1000, sure)

    assert allowed.stop == Reason.TARGET_REACHED
    assert (allowed.grants(Reason.DOUBTFUL), allowed.grants(Reason.BELOW_MINIMUM)) == (False, True)
    assert allowance(Policy(budget=5000, target=0.9999), 1000, sure).stop is None


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"target": 98}, "0.98 for 98%"),
        ({"target": "nan"}, "target"),
        ({"budget": 0}, "budget can't be 0"),
        ({"budget": "many"}, "'many'"),
        ({"strategy": "best"}, "nlmu"),
        ({"min_labels": 8}, "above max_labels"),
        ({"goal": "model", "target": 0.9}, "Remove the target"),
        ({"\ud800": 1}, "can't be"),
        ({"overlap": 3}, "has no 'overlap'"),
    ],
)
def test_a_bad_value_is_named(changes, named):
    with pytest.raises(RelabelError, match=named):
        Policy().changed(changes)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 400), st.lists(st.integers(0, 7), max_size=60), st.integers(0, 20), st.booleans())
def test_repeats_never_take_what_first_labels_need(budget, votes, deleted, paused):
    tasks = [Tally.of_task(Reason.DOUBTFUL, n, 0.7) if n else Tally.of_task(Reason.FIRST_LABEL, 0, None) for n in votes]
    spent = sum(votes) + deleted
    allowed = allowance(Policy(budget=budget, paused=paused), spent, sum(tasks, Tally()))

    assert allowed.room == (0 if paused else max(budget - spent - votes.count(0), 0))
    assert 0 <= allowed.early <= allowed.room
    assert (allowed.stop is None) == (allowed.room > 0)
