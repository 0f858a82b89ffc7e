"""Scores from a task's own votes: Ipeirotis, Provost, Sheng and Wang (2010), sections 6.1 to 6.3.

The paper has two classes, with p positive and n negative votes. Each function says how it extends to K classes, and
gives the paper's value at K = 2. `counts` is always (T, K), and a higher score is asked first.
"""

import numpy as np
from scipy.special import betainc, betaln, entr, softmax

from relabel.votes import Floats, Ints

PRIOR_TOLERANCE = 1e-6  # far below the sampling error of a class's share
PRIOR_MAX_ROUNDS = 500  # EM only creeps toward a share of zero, and the scores stop changing long before
TINY = np.finfo(np.float64).tiny  # stands in for a share of zero under a logarithm


def entropy(counts: Ints) -> Floats:
    """ENTROPY (section 6.1): bits in the Laplace-corrected shares of the votes, (count + 1) / (total + K).

    This is the paper's example of what not to do. It keeps asking about split tasks whose label is already
    certain, and never returns to a unanimous task that is wrong.
    """
    corrected = counts + 1.0
    bits: Floats = entr(corrected / corrected.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2)
    return bits


def lu(counts: Ints) -> Floats:
    """LU (equation 5): the tail of Beta(p + 1, n + 1) on the losing side of one half.

    For K classes, p and n are the two largest counts. Under the posterior Dirichlet(counts + 1), the same tail is
    then exactly the chance that the runner-up draws more votes than the leader in the long run.

    >>> lu(np.array([[2, 1], [3, 0]])) * 16
    array([5., 1.])
    """
    if counts.shape[1] < 2:
        return np.zeros(len(counts))
    n, p = np.partition(counts, -2, axis=1)[:, -2:].T
    tail: Floats = betainc(p + 1.0, n + 1.0, 0.5)  # p >= n, so this is the smaller term of equation 5
    return tail


def nlu(counts: Ints, class_prior: Floats) -> Floats:
    """NLU (equation 9): the chance that the majority is wrong, given the (K,) class prior.

    For K classes, a wrong vote falls evenly on the other K - 1. Among tied classes the majority is the one with the
    larger prior, so the score doesn't depend on the order of the classes.

    >>> nlu(np.array([[2, 1], [3, 0]]), np.array([0.5, 0.5])) * 21
    array([9., 1.])
    """
    posterior = softmax(_log_likelihood(counts) + np.log(np.maximum(class_prior, TINY)), axis=1)  # (T, K)
    leads = counts == counts.max(axis=1, keepdims=True)
    majority = np.where(leads, posterior, -1.0).argmax(axis=1)
    # Adding up the other classes keeps tiny scores apart, where 1 - posterior would round them all to zero.
    posterior[np.arange(len(counts)), majority] = 0.0
    wrong: Floats = posterior.sum(axis=1)
    return wrong


def estimate_class_prior(counts: Ints) -> Floats:
    """(K,) class prior for NLU, by the EM of section 6.3. Uniform when there are no votes."""
    n_classes = counts.shape[1]
    prior: Floats = np.full(n_classes, 1 / n_classes)
    voted = counts[counts.any(axis=1)]  # a task without votes would only echo the prior
    if len(voted) == 0:
        return prior
    likelihood = softmax(_log_likelihood(voted), axis=1)  # (T, K), each row up to a factor
    for _ in range(PRIOR_MAX_ROUNDS):
        previous = prior
        prior = previous * ((1 / (likelihood @ previous)) @ likelihood) / len(voted)  # steps 2 and 3: mean posterior
        if np.abs(prior - previous).max() < PRIOR_TOLERANCE:
            break
    return prior


def _log_likelihood(counts: Ints) -> Floats:
    """(T, K) log Pr(votes | class), up to a constant per task, with the annotators' quality q integrated out.

    With N votes of which m are for the majority, q is Beta(m + 1, N - m + 1) (equation 7). A class with c votes has
    likelihood q^c ((1 - q) / (K - 1))^(N - c) (equation 6), and the integral over q is a beta function.
    """
    c = counts.astype(np.float64)
    total, m = c.sum(axis=1, keepdims=True), c.max(axis=1, keepdims=True)
    other_classes = max(counts.shape[1] - 1, 1)
    log_likelihood: Floats = betaln(m + c + 1, 2 * total - m - c + 1) - (total - c) * np.log(other_classes)
    return log_likelihood
