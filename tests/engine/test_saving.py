from itertools import product

import numpy as np
import pytest

from relabel.annotators import Annotators
from relabel.saving import fixed_overlap, majority_accuracy
from relabel.simulation.papers.majority_quality import majority_quality

TEAM = Annotators(np.array([300, 100, 0]), np.array([0.75, 0.55, np.nan]))  # 70% of all votes are right


@pytest.mark.parametrize(("overlap", "n_classes"), [(1, 3), (2, 2), (4, 3), (5, 4), (6, 3), (4, 6)])
def test_majority_accuracy_is_the_sum_over_every_way_to_vote(overlap, n_classes):
    chance, expected = np.array([0.6] + [0.4 / (n_classes - 1)] * (n_classes - 1)), 0
    for votes in product(range(n_classes), repeat=overlap):
        counts = np.bincount(votes, minlength=n_classes)
        expected += chance[list(votes)].prod() * (counts[0] == counts.max()) / (counts == counts.max()).sum()
    assert majority_accuracy(0.6, overlap, n_classes) == pytest.approx(expected)


def test_two_classes_give_the_papers_equation():
    assert majority_accuracy(0.7, 21, 2) == pytest.approx(majority_quality(0.7, 21))


def test_the_least_overlap_that_is_as_accurate_is_chosen():
    fixed = fixed_overlap(0.8, 1000, TEAM, 2)  # Three votes give 78.4%, and five 83.7%.
    assert (fixed.overlap, fixed.labels) == (5, 5000)
    assert fixed.labels_to_match == pytest.approx(3000 + 2000 * (0.8 - 0.784) / (0.83692 - 0.784), abs=1)


def test_single_labels_claim_no_saving():
    assert fixed_overlap(0.7, 1000, TEAM, 2).labels_to_match == 1000


def test_there_may_be_no_such_overlap():
    assert fixed_overlap(0.8, 1000, TEAM, 2, max_overlap=4) is None
    assert fixed_overlap(0.9999, 1000, TEAM, 2) is None
    assert fixed_overlap(0.9, 0, Annotators(np.zeros(0, dtype=int), np.zeros(0)), 2) is None
