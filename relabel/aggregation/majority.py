"""Majority vote: Ipeirotis, Provost, Sheng and Wang (2010), section 3.3."""

from relabel.aggregation.problem import Problem
from relabel.numerics import normalize
from relabel.votes import Floats


def majority(problem: Problem) -> Floats:
    """All weight on the class with the most votes, split evenly in a tie: cat, cat, dog gives 1 and 0."""
    counts = problem.votes.counts
    return normalize(counts == counts.max(axis=1, keepdims=True))
