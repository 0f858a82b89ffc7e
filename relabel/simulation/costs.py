"""What a budget buys when tasks cost something too: Ipeirotis, Provost, Sheng and Wang (2010), section 5.

Costs are in votes, and `cost_ratio` is the paper's rho, the cost of a new task. A plan is (T,) votes on each task.
"""

import numpy as np

from relabel.votes import Ints


def cost(plan: Ints, cost_ratio: float) -> float:
    """Equation 2."""
    return float(cost_ratio * np.count_nonzero(plan) + plan.sum())


def generalized_round_robin(n_tasks: int, budget: float, cost_ratio: float, k: int) -> Ints:
    """GRR: k votes on each new task, at rho + k a task (equation 3). Single labeling (SL) is k = 1."""
    return np.where(np.arange(n_tasks) < budget // (cost_ratio + k), k, 0)


def fixed_round_robin(n_tasks: int, n_votes: int, n_fixed: int) -> Ints:
    """FRR: the votes go round the first `n_fixed` tasks, and no other task is bought."""
    return np.bincount(np.arange(n_votes) % min(n_fixed, n_tasks), minlength=n_tasks)
