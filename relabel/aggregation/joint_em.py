"""Lam and Stork (2005): one EM for a classifier and every annotator's error rates.

p(x, y, votes) = P(y) p(x | y) prod_j P(vote_j | y). A task has the factors of the votes that it has, so one without
votes still teaches P(y) and p(x | y). Without features, this is Dawid and Skene's model.

The paper leaves p(x | y) open, and no simple choice fits real features. Left alone, EM would follow their clusters
and blame the annotators. So p(x | y) is raised to the power, from 0 to 1, that best predicts the votes, and EM ends
early if that prediction gets worse.
"""

import numpy as np
from scipy.special import log_softmax, logsumexp

from relabel.aggregation.given_answers import GivenAnswers
from relabel.aggregation.problem import Problem
from relabel.numerics import normalize, softmax
from relabel.states import with_gold
from relabel.votes import NO_LABEL, Floats, Ints, Votes

MAX_ROUNDS = 30
CONVERGED = 1e-3  # The largest change of any probability in a round
POWERS = (0.0, 0.125, 0.25, 0.5, 1.0)
SIGNIFICANT = 1.92  # A difference in log-likelihood that luck doesn't explain: a likelihood-ratio test at 5%
# Each row of error rates starts with this many imaginary votes at this lead over guessing. With none, an annotator
# who is alone on their tasks would start out perfect, and EM could never leave that point.
PRIOR_VOTES, PRIOR_SKILL = 5.0, 0.6


def joint_em(problem: Problem) -> Floats:
    if problem.matrix is None:
        return joint_posterior(problem.votes, problem.gold, None)
    from relabel.features.gaussian import embed  # Loads scikit-learn, which takes a second.

    return joint_posterior(problem.votes, problem.gold, embed(problem.matrix, problem.seed))


def joint_posterior(votes: Votes, gold: Ints, points: Floats | None) -> Floats:
    """(T, K) P(y | x, votes) for tasks at (T, d) `points`. Gold tasks stay fixed and inform everything else."""
    given = GivenAnswers(votes)
    known = (votes.per_task > 0) | (gold != NO_LABEL)
    ruled_out = np.where(with_gold(np.ones(votes.counts.shape), gold) > 0, 0.0, -np.inf)  # (T, K)
    proba = with_gold(normalize(votes.counts), gold)
    weights, best = proba * known[:, None], -np.inf  # Until there is a classifier, the other tasks have nothing to say.
    for _ in range(MAX_ROUNDS if known.any() else 0):
        from_votes = given.log_likelihood(_error_rates(given, proba)) + ruled_out  # (T, K)
        candidates = _classifiers(points, weights)
        fits = [logsumexp(candidate[known] + from_votes[known], axis=1).sum() for candidate in candidates]
        chosen = int(np.argmax(fits)) if max(fits) > fits[0] + SIGNIFICANT else 0
        if fits[chosen] < best - SIGNIFICANT:
            break
        best, previous, proba = max(best, fits[chosen]), proba, softmax(candidates[chosen] + from_votes)
        if np.abs(proba - previous).max() < CONVERGED:
            break
        weights = proba * known[:, None] if points is None else proba
    return proba


def _classifiers(points: Floats | None, weights: Floats) -> list[Floats]:
    """The M step for P(y) and p(x | y): (T, K) log P(y | x) at each power."""
    log_prior = np.log(normalize(weights.sum(axis=0) + 1))
    if points is None:
        return [np.broadcast_to(log_prior, weights.shape)]
    from relabel.features.gaussian import log_density

    density = log_density(points, weights)
    return [log_softmax(log_prior + power * density, axis=1) for power in POWERS]


def _error_rates(given: GivenAnswers, proba: Floats) -> Floats:
    """The M step for P(vote_j | y)."""
    n_classes, seen = proba.shape[1], given.seen(proba)
    is_right = given.answer[:, None] == np.arange(n_classes)
    imagined = PRIOR_VOTES * (PRIOR_SKILL * is_right + (1 - PRIOR_SKILL) / n_classes)
    return np.asarray((seen + imagined) / (given.totals(seen) + PRIOR_VOTES))
