import numpy as np
import pytest

from relabel.annotators import Annotators
from relabel.errors import RelabelError
from relabel.goal import model_priority, team_accuracy


def test_a_repeat_is_worth_the_expected_squared_move_of_the_posterior():
    proba, confusion = np.array([0.6, 0.3, 0.1]), np.where(np.eye(3), 0.7, 0.15)
    joint = proba * confusion  # a row per vote
    expected = sum(row.sum() * ((row / row.sum() - proba) ** 2).sum() for row in joint)
    assert model_priority(proba[None], np.array([2]), 0.7, cost_ratio=5) == pytest.approx(expected)


def test_the_cost_ratio_turns_the_choice_from_a_new_task_to_a_repeat():
    proba, n_votes = np.array([[0.5, 0.5], [0.8, 0.2]]), np.array([0, 1])
    assert model_priority(proba, n_votes, 0.8, cost_ratio=0).argmax() == 0
    assert model_priority(proba, n_votes, 0.8, cost_ratio=10).argmax() == 1


def test_a_nearly_perfect_team_moves_on_even_when_tasks_are_dear():
    assert model_priority(np.array([[0.5, 0.5], [0.999, 0.001]]), np.array([0, 1]), 0.99, cost_ratio=10).argmax() == 0


def test_a_new_task_spreads_its_cost_over_several_votes():
    new, repeat = model_priority(np.full((2, 2), 0.5), np.array([0, 2]), 0.6, cost_ratio=10)
    assert 3 * repeat / 11 < new < repeat


def test_any_subset_scores_the_same():
    rng = np.random.default_rng(0)
    proba, n_votes = rng.dirichlet(np.ones(4), 30), rng.integers(3, size=30)
    assert model_priority(proba[5:9], n_votes[5:9], 0.7, 3) == pytest.approx(
        model_priority(proba, n_votes, 0.7, 3)[5:9]
    )


@pytest.mark.parametrize("accuracy", [0.0, 0.5, 1.0])
def test_doubt_comes_before_certainty_whatever_the_team(accuracy):
    scores = model_priority(np.array([[0.5, 0.5], [0.9, 0.1], [1.0, 0.0]]), np.zeros(3, int), accuracy, 2)
    assert 1 > scores[0] > scores[1] > scores[2] == 0


def test_one_class_and_no_tasks():
    assert model_priority(np.ones((2, 1)), np.array([0, 1]), 1.0).tolist() == [0, 0]
    assert model_priority(np.ones((0, 3)), np.zeros(0, int), 0.8).shape == (0,)


@pytest.mark.parametrize("cost_ratio", [-1, np.nan, np.inf])
def test_an_impossible_cost_ratio_is_refused(cost_ratio):
    with pytest.raises(RelabelError, match="cost ratio"):
        model_priority(np.ones((1, 1)), np.array([0]), 0.8, cost_ratio)


def test_the_team_is_judged_by_those_who_vote_most():
    annotators = Annotators(np.array([3000, 1000, 0]), np.array([0.9, 0.5, np.nan]))
    assert team_accuracy(annotators) == pytest.approx(0.8, abs=0.001)
    assert team_accuracy(Annotators(np.array([1000]), np.array([0.6]))) == pytest.approx(0.6, abs=0.002)
    assert 0.5 < team_accuracy(Annotators(np.zeros(0, int), np.zeros(0))) < 1
