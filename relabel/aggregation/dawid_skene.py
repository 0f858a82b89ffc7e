"""Dawid and Skene (1979): one free confusion matrix per annotator, fitted by EM."""

import numpy as np

from relabel.aggregation.given_answers import GivenAnswers
from relabel.aggregation.problem import Problem
from relabel.numerics import normalize, softmax
from relabel.states import with_gold
from relabel.votes import Floats

MAX_ROUNDS = 100
CONVERGED = 1e-5  # The largest change of any probability in a round
FLOOR = 1e-10  # Keeps the logarithm of an answer that was never seen finite.


def dawid_skene(problem: Problem) -> Floats:
    """Maximum likelihood, started from soft labels. Gold tasks stay fixed and inform the matrices."""
    votes = problem.votes
    given = GivenAnswers(votes)
    voted = votes.per_task > 0

    proba = with_gold(normalize(votes.counts), problem.gold)
    for _ in range(MAX_ROUNDS):
        prior = normalize(proba[voted].sum(axis=0))  # (K,)
        seen = np.maximum(given.seen(proba), FLOOR)
        scores = np.log(np.maximum(prior, FLOOR)) + given.log_likelihood(seen / given.totals(seen))
        scores[:, problem.unused & voted.any()] = -np.inf
        previous, proba = proba, with_gold(softmax(scores), problem.gold)
        if np.abs(proba - previous).max() < CONVERGED:
            break
    return proba
