"""Priority for teams that want the best classifier rather than the best labels.

A task teaches a classifier through the difference between its label's posterior and the classifier's own guess: that
difference is the gradient of the log-likelihood, and its variance is the task's Fisher information. One more vote
adds E||posterior after - posterior before||^2 to it, whether the vote is the task's first or its fifth. So new tasks
and repeats share one scale, and only their costs differ (Ipeirotis, Provost, Sheng and Wang, 2010, equation 2).
"""

import numpy as np

from relabel.annotators import Annotators
from relabel.errors import RelabelError
from relabel.votes import Floats, Ints

# An early estimate of the team can fall to chance, where every vote would seem worthless and the order would be lost.
# Skill runs from 0 at chance to 1 at perfection; at 1 itself a certain task would divide zero by zero.
MIN_SKILL, MAX_SKILL = 0.1, 0.99
PLANNED_VOTES = (1, 2, 3, 5, 8, 12)  # over how many votes a new task's cost may be spread; the optimum is flat
ASSUMED_ACCURACY, ASSUMED_VOTES = 0.8, 5  # Stands in for a team until its own votes outweigh it


def model_priority(proba: Floats, n_votes: Ints, team_accuracy: float, cost_ratio: float = 0.0) -> Floats:
    """(T,) what asking about each task teaches the classifier, per unit of cost. Between 0 and 1; higher comes first.

    `proba` is (T, K), from the votes and the classifier together. A vote costs 1, and a task without votes costs
    `cost_ratio` (the paper's rho) on top. Rows are independent, so any subset of tasks can be rescored alone.
    """
    check_cost_ratio(cost_ratio)
    gain = _gain_of_one_vote(proba, team_accuracy)
    # A new task is paid for once and may then get several votes. Each is taken to remove the same share of the doubt.
    doubt = 1 - (proba**2).sum(axis=1)  # (T,) the most that any number of votes can gain
    kept = 1 - np.divide(gain, doubt, out=np.zeros_like(gain), where=doubt > gain)
    new = np.max([gain * sum(kept**i for i in range(k)) / (cost_ratio + k) for k in PLANNED_VOTES], axis=0)
    return np.where(n_votes > 0, gain, new)


def team_accuracy(annotators: Annotators) -> float:
    """The chance that the next vote is right, if everyone goes on at their pace so far."""
    right = np.nansum(annotators.accuracy * annotators.n_labels) + ASSUMED_ACCURACY * ASSUMED_VOTES
    return float(right / (annotators.n_labels.sum() + ASSUMED_VOTES))


def check_cost_ratio(cost_ratio: float) -> None:
    if not 0 <= cost_ratio < np.inf:
        raise RelabelError(
            f"The cost ratio is {cost_ratio}. Give the cost of a new task in votes, 0 or more: 0 when tasks are free."
        )


def _gain_of_one_vote(proba: Floats, team_accuracy: float) -> Floats:
    """(T,) E||posterior after - posterior before||^2, for a vote whose errors fall evenly on the other classes.

    With Pr(vote v | class k) = noise + skill [v = k], vote v moves the posterior by skill p_v (e_v - p) / Pr(v).
    """
    n_classes = proba.shape[1]
    skill = np.clip((team_accuracy * n_classes - 1) / max(n_classes - 1, 1), MIN_SKILL, MAX_SKILL)
    vote_chance = skill * proba + (1 - skill) / n_classes  # (T, K)
    distance = np.maximum(1 - 2 * proba + (proba**2).sum(axis=1, keepdims=True), 0)  # (T, K) ||e_v - p||^2
    gain: Floats = ((skill * proba) ** 2 * distance / vote_chance).sum(axis=1)
    return gain
