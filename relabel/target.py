"""Whether a project has reached its accuracy target. relabel.forecast says whether it can."""

import math

# A project stops the first time its estimate looks good enough, so it stops on the estimate's lucky errors. These three
# were chosen on simulated teams, so that nine projects in ten end at most one point short.
ERROR_FACTOR = 1.3  # The annotators' skill is estimated too, and when it is flattered all labels are.
Z = 2.33  # For the luck of which doubtful labels are wrong: one-sided 99%, because it is tried after every vote
TOLERANCE = 0.005  # A margin this small is not worth the labels.
# The factor is for the model's own doubt, which is up to about this many times its variance. Wrong labels past that
# were added by an audit's correction. They are measured already, and count toward the margin instead of widening it.
DOUBT_PER_VARIANCE = 1.5


def cautious_accuracy(n_tasks: int, sum_confidence: float, sum_variance: float) -> float:
    """An accuracy that the labels are unlikely to fall much short of, unless the whole team shares a mistake.

    The sums run over all `n_tasks` tasks, of p and of p(1 - p), where p is the task's confidence. An audit may have
    corrected the first.
    """
    if n_tasks == 0:
        return 0.0
    expected_wrong, variance = n_tasks - sum_confidence, max(sum_variance, 0.0)
    if_flattered = ERROR_FACTOR * min(expected_wrong, DOUBT_PER_VARIANCE * variance)
    more_wrong = max(if_flattered - expected_wrong, 0.0) + Z * math.sqrt(ERROR_FACTOR * variance)
    return max(0.0, sum_confidence / n_tasks - max(0.0, more_wrong / n_tasks - TOLERANCE))


def reached(target: float, n_tasks: int, sum_confidence: float, sum_variance: float) -> bool:
    return cautious_accuracy(n_tasks, sum_confidence, sum_variance) >= target
