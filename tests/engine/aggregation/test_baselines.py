import numpy as np
import pytest

import relabel
from benchmarks.datasets import as_table
from tests.engine.cases import lopsided, written


@pytest.mark.parametrize(("method", "expected"), [("majority", [1, 0, 0.5, 0.5]), ("soft", [2 / 3, 1 / 3, 0.5, 0.5])])
def test_majority_and_soft_labels_count_votes(method, expected):
    result = relabel.aggregate(written(t1="a=cat b=cat c=dog", t2="a=cat b=dog"), method=method)
    assert result.proba.to_numpy().ravel() == pytest.approx(expected)


def test_dawid_skene_ends_at_a_fixed_point_of_the_papers_equations():
    votes, _ = lopsided(200)
    proba = relabel.aggregate(as_table(votes), method="dawid-skene").proba.to_numpy()
    gave = np.zeros((votes.n_tasks, votes.n_annotators, votes.n_classes))
    gave[votes.task, votes.annotator, votes.label] = 1
    error_rates = np.einsum("tk,tay->aky", proba, gave)
    error_rates /= error_rates.sum(axis=2, keepdims=True)
    joint = proba.mean(axis=0) * (error_rates[None] ** gave[:, :, None]).prod(axis=(1, 3))
    assert joint / joint.sum(axis=1, keepdims=True) == pytest.approx(proba, abs=1e-3)
