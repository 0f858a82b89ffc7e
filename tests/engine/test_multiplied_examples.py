import numpy as np

from relabel.multiplied_examples import multiplied_examples

SHARES = np.array([[0.75, 0.25, 0], [0, 0, 0], [0, 0, 1]])


def test_each_label_that_was_given_gets_a_copy_weighted_by_its_share():
    assert [part.tolist() for part in multiplied_examples(SHARES)] == [[0, 0, 2], [0, 1, 2], [0.75, 0.25, 1]]


def test_light_copies_can_be_left_out():
    assert multiplied_examples(SHARES, min_share=0.5)[1].tolist() == [0, 2]
