"""From class probabilities to each task's label, confidence and state."""

from dataclasses import dataclass

import numpy as np

from relabel.numerics import by_column
from relabel.votes import NO_LABEL, Floats, Ints, Strings

SETTLED, UNSETTLED, TIED, UNLABELED, GOLD = "settled", "unsettled", "tied", "unlabeled", "gold"

SETTLED_AT = 0.995  # Beside 0.99 it leaves about half as many settled labels wrong, for 4% more votes.
BLANKS_TO_GIVE_UP = 2  # One person may overlook a question. If two pass it by, it doesn't fit the task.
TIE_WITHIN = 1e-6  # Closer probabilities differ by rounding, not by evidence.


@dataclass(frozen=True, eq=False)
class Verdicts:
    proba: Floats  # (T, K)
    label: Ints  # (T,) NO_LABEL for a task with neither a vote nor gold
    confidence: Floats  # (T,) the top probability
    state: Strings  # (T,)


def judge(proba: Floats, counts: Ints, gold: Ints | None = None, doubt: Floats | None = None) -> Verdicts:
    """Label each task. A tie goes to the tied class with the most votes, and then to the first in class order.

    `doubt` (T,) is the chance that each label is wrong, for a method whose `proba` only restates the count.
    """
    n_tasks, n_classes = proba.shape
    if n_classes == 0:
        return Verdicts(proba, np.full(n_tasks, NO_LABEL), np.zeros(n_tasks), np.full(n_tasks, UNLABELED))
    gold = np.full(n_tasks, NO_LABEL) if gold is None else gold
    proba = by_column(with_gold(proba, gold))
    confidence = proba.max(axis=1)
    leading = proba >= confidence[:, None] - TIE_WITHIN
    label = np.where(leading, counts, -1).argmax(axis=1)
    chosen = counts[np.arange(n_tasks), label] > 0
    is_gold, unvoted = gold != NO_LABEL, ~counts.any(axis=1)
    rules = {
        GOLD: is_gold,
        UNLABELED: unvoted,
        TIED: leading.sum(axis=1) > 1,
        SETTLED: chosen & ((confidence if doubt is None else 1 - doubt) >= SETTLED_AT),
    }
    state = np.array([*rules, UNSETTLED]).take(np.select(list(rules.values()), range(len(rules)), len(rules)))
    return Verdicts(proba, np.where(unvoted & ~is_gold, NO_LABEL, label), confidence, state)


def with_gold(proba: Floats, gold: Ints) -> Floats:
    """`proba` with certainty in the rows of gold tasks."""
    known = np.flatnonzero(gold != NO_LABEL)
    if len(known) == 0:
        return proba
    proba = proba.copy()
    proba[known] = 0.0
    proba[known, gold[known]] = 1.0
    return proba
