from math import comb, factorial, log2

import numpy as np
import pytest
from scipy import integrate, stats

from relabel.priority.label_uncertainty import entropy, estimate_class_prior, lu, nlu

SCORES = [entropy, lu, lambda counts: nlu(counts, estimate_class_prior(counts))]
PAIRS = [(p, n) for p in range(8) for n in range(p + 1)]


def test_worked_examples():
    counts = np.array([[2, 1], [3, 0], [1, 2]])
    assert lu(counts) == pytest.approx([5 / 16, 1 / 16, 5 / 16])
    assert nlu(counts, np.array([0.5, 0.5])) == pytest.approx([3 / 7, 1 / 21, 3 / 7])
    assert entropy(counts)[1] == pytest.approx(-0.8 * log2(0.8) - 0.2 * log2(0.2))


def test_lu_follows_equations_4_and_5():
    tails = [sum(comb(p + n + 1, j) for j in range(p + 1, p + n + 2)) / 2 ** (p + n + 1) for p, n in PAIRS]
    assert lu(np.array(PAIRS)) == pytest.approx([min(tail, 1 - tail) for tail in tails])


@pytest.mark.parametrize("positive", [0.1, 0.5, 0.7])
def test_nlu_follows_equation_9(positive):
    pairs = [(p, n) for p, n in PAIRS if p > n]
    odds = [(1 - positive) / positive * factorial(n + p) ** 2 / factorial(2 * n) / factorial(2 * p) for p, n in pairs]
    expected = [1 - 1 / (1 + value) for value in odds]
    prior = np.array([positive, 1 - positive])
    assert nlu(np.array(pairs), prior) == pytest.approx(expected)
    assert nlu(np.array(pairs)[:, ::-1], prior[::-1]) == pytest.approx(expected)


def test_nlu_breaks_a_tie_by_the_prior():
    assert nlu(np.array([[2, 2], [0, 0]]), np.array([0.2, 0.8])) == pytest.approx([0.2, 0.2])


def test_nlu_on_three_classes_matches_numerical_integration():
    counts, prior = np.array([1, 3, 2]), np.array([0.5, 0.2, 0.3])
    likelihood = [
        integrate.quad(lambda q, c=c: q**c * ((1 - q) / 2) ** (6 - c) * stats.beta.pdf(q, 4, 4), 0, 1)[0]
        for c in counts
    ]
    joint = prior * likelihood
    assert nlu(counts[None], prior) == pytest.approx(1 - joint[1] / joint.sum())


def test_lu_on_three_classes_is_the_chance_that_the_runner_up_leads():
    shares = np.random.default_rng(0).dirichlet([2, 5, 3], size=100_000)
    assert lu(np.array([[1, 4, 2]])) == pytest.approx((shares[:, 2] > shares[:, 1]).mean(), abs=0.005)


def test_entropy_prefers_a_certain_split_task_and_lu_does_not():
    counts = np.array([[600, 400], [3, 0]])
    assert entropy(counts).argmax() == 0
    assert lu(counts).argmax() == 1


def test_class_prior_sees_through_noise():
    rng = np.random.default_rng(0)
    positive = rng.binomial(11, np.where(rng.random(3000) < 0.1, 0.8, 0.2))
    counts = np.column_stack([positive, 11 - positive])
    assert counts[:, 0].sum() / counts.sum() > 0.24
    assert estimate_class_prior(counts)[0] == pytest.approx(0.1, abs=0.02)
    assert estimate_class_prior(np.vstack([counts, np.zeros_like(counts)])) == pytest.approx(
        estimate_class_prior(counts)
    )


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    "counts",
    [
        np.zeros((0, 2), dtype=int),
        np.zeros((3, 2), dtype=int),
        np.eye(4, 1000, dtype=int),
        np.array([[10**9, 10**9 - 1], [10**9, 0], [0, 10**9]], dtype=np.int32),
    ],
)
def test_scores_stay_finite(score, counts):
    scores = score(counts)
    assert scores.shape == (len(counts),)
    assert np.isfinite(scores).all()
    assert (scores >= 0).all()


@pytest.mark.parametrize("score", SCORES)
def test_one_class_leaves_no_doubt(score):
    assert score(np.array([[0], [4]])).tolist() == [0, 0]


def test_nlu_still_ranks_very_sure_tasks():
    scores = nlu(np.array([[40, 0], [50, 0]]), np.array([0.5, 0.5]))
    assert scores[0] > scores[1] > 0
