"""Whether a project has reached its accuracy target, and whether it can."""

import math

from relabel.live import Scorer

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


def reachable_accuracy(scorer: Scorer, accuracy: float, labels_per_task: float, max_labels: int) -> float:
    """About the best accuracy that this team can reach from the estimate `accuracy`.

    `labels_per_task` is what is left of the budget over the number of tasks. `max_labels` is how many more votes one
    task can get: the lesser of the limit and the team's size, less the mean votes per task so far.
    """
    skill = float(scorer.crowd.skill.model.accuracy[-1])
    return 1 - (1 - accuracy) * (2 * math.sqrt(skill * (1 - skill))) ** min(3 * labels_per_task, max_labels)
