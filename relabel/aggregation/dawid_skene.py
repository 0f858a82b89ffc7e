"""Dawid and Skene (1979): one free confusion matrix per annotator, fitted by EM."""

import numpy as np
from scipy import sparse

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
    # Only the (annotator, answer) pairs that occur get a column, so many classes don't cost A * K * K.
    pairs, pair = np.unique(votes.annotator.astype(np.int64) * votes.n_classes + votes.label, return_inverse=True)
    owner = pairs // votes.n_classes
    gave = sparse.csr_array((np.ones(len(votes)), (votes.task, pair)), shape=(votes.n_tasks, len(pairs)))
    owns = sparse.csr_array((np.ones(len(pairs)), (owner, np.arange(len(pairs)))), (votes.n_annotators, len(pairs)))
    voted = votes.per_task > 0

    proba = with_gold(normalize(votes.counts), problem.gold)
    for _ in range(MAX_ROUNDS):
        prior = normalize(proba[voted].sum(axis=0))  # (K,)
        seen = np.maximum(gave.T @ proba, FLOOR)  # (pairs, K) expected times that this answer met each true class
        error_rates = seen / (owns @ seen)[owner]
        scores = np.log(np.maximum(prior, FLOOR)) + gave @ np.log(error_rates)
        scores[:, problem.unused & voted.any()] = -np.inf
        previous, proba = proba, with_gold(softmax(scores), problem.gold)
        if np.abs(proba - previous).max() < CONVERGED:
            break
    return proba
