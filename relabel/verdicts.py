"""From a problem to its verdicts, by any aggregation method."""

import numpy as np

from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.priority.label_uncertainty import lu
from relabel.states import Verdicts, judge
from relabel.votes import Ints

COUNTING = ("majority", "soft")  # Their probabilities are plain counts, by which a single vote would look certain.


def verdicts_by(method: str, problem: Problem, counts: Ints) -> Verdicts:
    """`counts` (T, K) are people's votes. A counting method settles a task by the paper's label uncertainty."""
    if counts.size == 0:
        return judge(np.zeros(counts.shape), counts, problem.gold)
    return judge(METHODS[method](problem), counts, problem.gold, lu(counts) if method in COUNTING else None)
