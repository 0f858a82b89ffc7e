"""Whether a project has reached its accuracy target."""

import math

Z = 1.2816  # One-sided 90%


def cautious_accuracy(n_tasks: int, sum_confidence: float, sum_variance: float) -> float:
    """An accuracy that the labels are unlikely to fall short of.

    The sums run over all `n_tasks` tasks, of p and of p(1 - p), where p is the task's confidence.
    """
    if n_tasks == 0:
        return 0.0
    return max(0.0, (sum_confidence - Z * math.sqrt(max(sum_variance, 0.0))) / n_tasks)


def reached(target: float, n_tasks: int, sum_confidence: float, sum_variance: float) -> bool:
    return cautious_accuracy(n_tasks, sum_confidence, sum_variance) >= target
