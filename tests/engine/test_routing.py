from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relabel import RelabelError
from relabel.assignment import expected_entropy
from relabel.routing import OpenTask, route


def skilled(accuracy):
    return np.array([[accuracy, 1 - accuracy], [1 - accuracy, accuracy]])


def tasks(*beliefs, seen_by=()):
    return [OpenTask(task, np.array([p, 1 - p]), frozenset(seen_by)) for task, p in enumerate(beliefs)]


def test_the_most_doubtful_tasks_go_to_the_best_annotator_first():
    lists = route(tasks(0.95, 0.6, 0.9, 0.5), {7: skilled(0.6), 9: skilled(0.95)}, length=2)
    assert lists == {7: [2, 0], 9: [3, 1]}


@pytest.mark.parametrize("seed", range(5))
def test_no_other_way_to_give_everyone_their_own_task_leaves_less_entropy(seed):
    rng = np.random.default_rng(seed)
    proba, team = rng.dirichlet(np.ones(3), 5), rng.dirichlet(np.ones(3), (3, 3))
    lists = route([OpenTask(*entry) for entry in enumerate(proba)], dict(enumerate(team)), length=1)

    def entropy(choice):
        return expected_entropy(proba, team, np.arange(5)[:, None] == np.array(choice))

    assert entropy([lists[a][0] for a in range(3)]) == pytest.approx(min(map(entropy, permutations(range(5), 3))))


def test_a_list_is_left_alone_until_half_is_used_up():
    window, team = tasks(0.9, 0.95, 0.8, 0.5, 0.55, 0.6), {0: skilled(0.9)}
    assert route(window, team, {0: [1, 0, 2]}, length=4) == {0: [1, 0, 2]}
    assert route(window, team, {0: [99, 1, 0]}, length=4) == {0: [1, 0, 3, 4]}


def test_a_newcomer_gets_a_task_from_another_list_but_never_its_head():
    team = {0: skilled(0.6), 1: skilled(0.95)}
    assert route(tasks(0.5, 0.9, 0.7), team, {0: [0, 1, 2]}) == {0: [0, 1], 1: [2]}
    assert route(tasks(0.5), team, {0: [0]}) == {0: [0], 1: []}


def test_the_only_task_that_someone_can_take_is_left_for_them():
    window = [OpenTask(0, np.array([0.5, 0.5])), OpenTask(1, np.array([0.99, 0.01]), frozenset({1}))]
    assert route(window, {0: skilled(0.99), 1: skilled(0.55)}) == {0: [1], 1: [0]}


@settings(deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.frozensets(st.integers(0, 3))), max_size=14),
    st.lists(st.floats(0, 1), max_size=4),
    st.dictionaries(st.integers(0, 4), st.lists(st.integers(0, 16), max_size=8)),
    st.integers(1, 6),
)
def test_lists_never_overlap_nobody_idles_beside_a_spare_task_and_a_rerun_changes_nothing(
    entries, skills, previous, length
):
    window = [OpenTask(task, np.array([p, 1 - p]), seen) for task, (p, seen) in enumerate(entries)]
    team = dict(enumerate(map(skilled, skills)))
    lists = route(window, team, previous, length)
    listed, heads = [task for own in lists.values() for task in own], {own[0] for own in lists.values() if own}
    assert len(listed) == len(set(listed))
    for annotator in team:
        takeable = {entry.task for entry in window if annotator not in entry.seen_by}
        assert set(lists[annotator]) <= takeable
        assert len(lists[annotator]) <= length
        assert lists[annotator] or takeable <= heads
    assert route(window, team, lists, length) == lists


def test_bad_input_is_explained():
    with pytest.raises(RelabelError, match="number of classes"):
        route(tasks(0.5), {0: np.eye(3)})
    with pytest.raises(RelabelError, match="from 1 up"):
        route(tasks(0.5), {0: np.eye(2)}, length=0)
