from math import log2

import numpy as np
import pytest

from relabel.assignment import assign_exact, assign_greedy, expected_entropy, labeling_strategy_graph, two_by_two
from relabel.errors import RelabelError


def bits(p):
    return -p * log2(p) - (1 - p) * log2(1 - p)


def team(*accuracies, n_classes=2):
    return np.array([np.where(np.eye(n_classes), right, (1 - right) / (n_classes - 1)) for right in accuracies])


def test_two_by_two_matches_a_worked_example():
    # Two votes at error 0.2 agree with chance 0.68 and then leave odds of 16 to 1. Otherwise they say nothing.
    both = 0.68 * bits(1 / 17) + 0.32 + 1
    entropies = two_by_two(np.array(0.5), np.array(0.5), 0.2, 0.2)
    assert entropies == pytest.approx([both, both, 2 * bits(0.2), 2 * bits(0.2)])


def test_a_perfect_annotator_is_never_checked_and_takes_the_less_certain_task():
    graph = labeling_strategy_graph(0.0, 0.3, resolution=20)
    certainty = np.abs(np.arange(20) - 9.5)
    assert (graph[certainty[None, :] < certainty[:, None]] == 3).all()
    assert (graph[certainty[None, :] > certainty[:, None]] == 4).all()


def test_worse_annotators_share_a_task_more_often():
    shared = [(labeling_strategy_graph(error, error, 50) <= 2).mean() for error in (0.0, 0.1, 0.2, 0.4)]
    assert shared[0] == 0
    assert (np.diff(shared) > 0).all()


def test_both_take_the_doubtful_task_when_the_other_is_nearly_certain():
    graph = labeling_strategy_graph(0.2, 0.3, resolution=21)
    assert (graph[0, 10], graph[10, 0]) == (1, 2)


def test_exact_agrees_with_two_by_two():
    strategies = [[[1, 1], [0, 0]], [[0, 0], [1, 1]], [[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    for first, second in np.random.default_rng(0).random((40, 2)):
        best = two_by_two(first, second, 0.1, 0.25).argmin()
        proba = np.array([[first, 1 - first], [second, 1 - second]])
        assert assign_exact(proba, team(0.9, 0.75)).tolist() == strategies[best]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_greedy_gains_nearly_as_much_as_exact(n_classes):
    rng = np.random.default_rng(0)
    shares = []
    for _ in range(25):
        proba = rng.dirichlet(np.full(n_classes, 0.5), size=4)
        confusion = 0.5 * np.eye(n_classes) + 0.5 * rng.dirichlet(np.ones(n_classes), size=(3, n_classes))
        before, greedy, exact = (
            expected_entropy(proba, confusion, assignment)
            for assignment in (np.zeros((4, 3), bool), assign_greedy(proba, confusion), assign_exact(proba, confusion))
        )
        shares.append((before - greedy) / (before - exact))
    assert 0.5 <= min(shares) <= max(shares) <= 1 + 1e-9  # what diminishing returns guarantee
    assert np.mean(shares) > 0.98


def test_greedy_respects_who_may_take_what():
    rng = np.random.default_rng(0)
    allowed = rng.random((2000, 20)) < 0.5
    allowed[2:, 0], allowed[:2, 0] = False, True
    confusion = team(*rng.uniform(0.4, 0.9, 20), n_classes=5)
    assignment = assign_greedy(rng.dirichlet(np.ones(5), 2000), confusion, tasks_each=5, allowed=allowed)
    assert assignment.sum(axis=0).tolist() == [2] + [5] * 19
    assert not (assignment & ~allowed).any()


def test_greedy_can_put_a_large_team_on_one_task():
    assignment = assign_greedy(np.array([[1.0, 0.0], [0.5, 0.5]]), team(*[0.6] * 40))
    assert assignment.sum(axis=1).tolist() == [0, 40]


@pytest.mark.parametrize("assign", [assign_exact, assign_greedy])
def test_no_tasks_means_no_assignment(assign):
    assert assign(np.zeros((0, 2)), team(0.8)).shape == (0, 1)


def test_exact_refuses_real_sizes():
    with pytest.raises(RelabelError, match="assign_greedy"):
        assign_exact(np.full((100, 2), 0.5), team(*[0.8] * 5))
