import numpy as np
import pytest

from relabel.annotators import Annotators
from tests.engine.cases import simulated


@pytest.mark.parametrize(("hard_share", "expected"), [(0.0, [0.5, 0.7, 0.9]), (1.0, [0.3125, 0.3625, 0.4125])])
def test_each_annotator_is_right_as_often_as_their_skill_says(hard_share, expected):
    votes, truth = simulated([0.5, 0.7, 0.9], 10_000, 2, 4, hard_share=hard_share)
    assert Annotators.against(votes, np.eye(4)[truth]).accuracy == pytest.approx(expected, abs=0.02)


def test_nobody_votes_twice_on_a_task():
    votes, _ = simulated([0.7] * 4, 50, per_task=9)
    assert len(set(zip(votes.task, votes.annotator, strict=True))) == len(votes) == 200
