"""Share the open tasks out among the annotators, so that each task goes to whoever can tell most about it.

This is Lam and Stork's (2005) least expected entropy, with at most one annotator on a task. Under that limit the
gains of the pairs add up, so the best assignment is found exactly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from relabel.assignment import entropy_after
from relabel.errors import RelabelError
from relabel.votes import Bools, Floats

LIST_LENGTH = 6  # Longer lists cost fewer writes, but need a wider window, whose last tasks are worth less.


@dataclass(frozen=True, eq=False)
class OpenTask:
    task: int
    proba: Floats  # (K,)
    seen_by: frozenset[int] = frozenset()


def route(
    window: Sequence[OpenTask],
    confusions: Mapping[int, Floats],
    previous: Mapping[int, Sequence[int]] | None = None,
    length: int = LIST_LENGTH,
) -> dict[int, list[int]]:
    """An ordered list of tasks for each annotator in `confusions`, which holds their (K, K) `Scorer.confusion`.

    No task is in two lists, or in the list of someone who has seen it. A list keeps its `previous` tasks in their
    order, and gets new ones only once half is used up. A task changes hands only for someone who would have none,
    and never from the head of a list, where it may be on screen. Give a window of `length` tasks per annotator.
    """
    if length < 1:
        raise RelabelError(f"A list can't hold {length} tasks. Give a length from 1 up.")
    team = sorted(confusions)
    if not window or not team:
        return {annotator: [] for annotator in team}
    row = {entry.task: index for index, entry in enumerate(window)}
    allowed = np.array([[annotator not in entry.seen_by for annotator in team] for entry in window])
    kept = []
    for column, annotator in enumerate(team):
        listed = (row[task] for task in dict.fromkeys((previous or {}).get(annotator, ())) if task in row)
        kept.append([index for index in listed if allowed[index, column]][:length])
        allowed[kept[-1][:1]] = np.arange(len(team)) == column
    gain = _information(window, [confusions[annotator] for annotator in team])
    given = _share_out(gain, allowed, kept, length)

    # Those who need nothing yet took part all the same, so that the tasks that suit them best are left for them.
    low = min(length, len(window) // len(team)) // 2
    lists = {}
    for column, annotator in enumerate(team):
        rows = [index for index in kept[column] if index in given[column]]
        if len(rows) <= low:
            rows += sorted(set(given[column]) - set(rows), key=lambda index: (-gain[index, column], index))
        lists[annotator] = [window[index].task for index in rows]
    return lists


def _share_out(gain: Floats, allowed: Bools, kept: list[list[int]], length: int) -> list[list[int]]:
    """Each annotator's rows of the (T, A) `gain`.

    The aims, each of which outweighs all later ones: a task for everyone, few changes, even lists, most information.
    """
    n_tasks, n_annotators = gain.shape
    step = 2.0 * n_annotators * length
    # (T, A, length) what a task is worth in each place of each list
    worth = gain[:, :, None] / max(gain.max(), np.finfo(float).tiny) + step * np.arange(length, 0, -1)
    for column, rows in enumerate(kept):
        worth[rows, column] += step**2 * length
    worth[:, :, 0] += step**3 * length
    worth[~allowed] = 0
    tasks, places = linear_sum_assignment(worth.reshape(n_tasks, -1), maximize=True)
    return [tasks[(places // length == column) & allowed[tasks, column]].tolist() for column in range(n_annotators)]


def _information(window: Sequence[OpenTask], confusions: Sequence[Floats]) -> Floats:
    """(T, A) the bits that one vote is expected to tell about the true class."""
    shapes = {matrix.shape for matrix in confusions} | {entry.proba.shape * 2 for entry in window}
    if len(shapes) > 1:
        raise RelabelError("The tasks and annotators differ in their number of classes. Score them with the same fit.")
    proba, team = np.array([entry.proba for entry in window]), np.array(confusions)
    after = np.column_stack([entropy_after(proba, matrix[None]) for matrix in team])
    return np.maximum(entropy_after(proba, team[:0])[:, None] - after, 0)
