"""How far the classes' fitted shares may go against the votes.

Until tasks have several votes, a common class looks the same as a team that likes an answer. A fit that takes the one
for the other overrules every lone vote for the other classes, and ends below a single vote's accuracy.
"""

import math

import numpy as np

from relabel.aggregation.auto.confusion import FULL_SAY
from relabel.aggregation.auto.prior import CLASS_SHRINK
from relabel.aggregation.auto.skill import SHRINK
from relabel.aggregation.problem import Problem
from relabel.numerics import normalize
from relabel.votes import NO_LABEL, Floats, Votes

VARIED_ENOUGH = 0.5  # Of the team's variety of answers, to have a full say
PROVING_GAIN = 50.0  # A classifier that adds this much log likelihood stands in for the missing votes.
ANCHOR = 0.2  # For each lone vote, the detailed model imagines this many tasks with the shares that it started from.
LIKING = 2.5  # The odds between two classes that a liking could explain while every vote is a lone one
# A team wants its rare class found, even at the price of a few false alarms. So where a class leads a task's votes,
# the odds against it count as no longer than the first number, as far as the second factor can shorten them.
LONGEST_ODDS, MAX_BENEFIT = 10.0, 5.0


def unproven(gain: float) -> float:
    """1 without a classifier, falling to 0 with its gain in log likelihood."""
    return math.exp(-gain / PROVING_GAIN)


def lone_share(problem: Problem) -> float:
    """Of the known tasks, those with one vote and no gold."""
    return float(((problem.votes.per_task == 1) & (problem.gold == NO_LABEL)).sum() / problem.known.sum())


def say_and_typical_shares(votes: Votes) -> tuple[Floats, Floats]:
    """(A + 1,) 1 for most, and near 0 for someone who always clicks the same and would inflate that class; and (K,)
    the shares of a typical annotator's answers, in which a few busy people don't outweigh the rest."""
    size = votes.n_annotators + 1
    given = np.bincount(
        votes.label.astype(np.int64) * size + votes.annotator, minlength=votes.n_classes * size
    ).reshape(-1, size)
    habits = normalize(given + SHRINK * normalize(given.sum(axis=1) + 1)[:, None], axis=0)
    variety = 1 - (habits**2).sum(axis=0)  # The newcomer's is the team's.
    say = np.minimum(variety / (VARIED_ENOUGH * variety[-1]), 1)
    typical = normalize(given @ (say / (given.sum(axis=0) + FULL_SAY)))
    return say, normalize(np.count_nonzero(votes.per_task) * typical + CLASS_SHRINK)


def benefit_of_doubt(shares: Floats, lone: float) -> Floats:
    """(K,) what is added to a class's log prior on the tasks where no other class has more votes."""
    odds = shares.max() / shares
    if_liked, if_rare = np.minimum(odds, LIKING**lone), np.minimum(odds / LONGEST_ODDS, MAX_BENEFIT)
    # What a liking gives to one class it takes from the others, so that the labels are no surer on the whole.
    return np.asarray(np.log(np.maximum(if_liked, if_rare)) - shares @ np.log(if_liked))
