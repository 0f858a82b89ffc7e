import numpy as np
import pytest

from relabel.states import judge


@pytest.mark.parametrize(
    ("proba", "counts", "gold", "label", "state"),
    [
        ([0.999, 0.001], [1, 2], -1, 0, "settled"),
        ([0.99, 0.01], [3, 0], -1, 0, "unsettled"),
        ([0.0001, 0.9999], [3, 0], -1, 1, "unsettled"),  # No annotator chose the label.
        ([0.5, 0.5], [1, 1], -1, 0, "tied"),
        ([0.5, 0.5], [1, 2], -1, 1, "tied"),
        ([0.999, 0.001], [0, 0], -1, -1, "unlabeled"),
        ([0.999, 0.001], [3, 0], 1, 1, "gold"),
        ([0.5, 0.5], [0, 0], 0, 0, "gold"),
    ],
)
def test_each_task_gets_its_label_and_state(proba, counts, gold, label, state):
    verdicts = judge(np.array([proba]), np.array([counts]), np.array([gold]))
    assert (verdicts.label[0], verdicts.state[0]) == (label, state)
