import numpy as np

from relabel.priority.round_robin import grr


def test_the_task_with_the_fewest_votes_comes_first():
    assert grr(np.array([[2, 1], [0, 0], [0, 1]], dtype=np.uint8)).tolist() == [-3, 0, -1]
