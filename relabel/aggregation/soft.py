"""Soft labels: the multiplied examples of Ipeirotis, Provost, Sheng and Wang (2010), section 3.3."""

from relabel.aggregation.problem import Problem
from relabel.numerics import normalize
from relabel.votes import Floats


def soft(problem: Problem) -> Floats:
    """Each class's share of the task's votes: cat, cat, dog gives 2/3 and 1/3."""
    return normalize(problem.votes.counts)
