"""Play the rest of a project out on a sample of its tasks: ask where doubt is greatest, until no task wants a vote.

A queue in order of priority reaches a task's next vote once its bar has sunk to the lowest priority that the task has
had. So each task is played to its end by itself, and its votes are filed under that bar. Shapes: F futures, B bars.
"""

from dataclasses import dataclass

import numpy as np

from relabel.plausible_teams import Teams, draw_classes, odds
from relabel.votes import Bools, Floats, Ints, Votes

BARS = 80  # From a priority of 1 down to LOWEST_BAR, in steps of a tenth or so
LOWEST_BAR = 1e-3  # Tasks below it are as good as settled, and share the last bar.
MAX_ANNOTATORS = 64  # The most active. They cast nearly all votes, and ordering more for each task is slow.


@dataclass(frozen=True, eq=False)
class Futures:
    """(F, B) sums over the tasks as the bar sinks. The first column is after the votes that are due anyway."""

    labels: Floats  # Further votes
    doubt: Floats  # Of 1 - p
    variance: Floats  # Of p(1 - p)


def turns(pace: Ints, n_tasks: int, votes: Votes | None, rng: np.random.Generator) -> Ints:
    """(T, A) the order in which annotators would come to each task: the quick tend to be first, past voters last."""
    pace = pace if len(pace) else np.zeros(1, dtype=int)
    team = np.argsort(-pace, kind="stable")[: min(max(np.count_nonzero(pace), 1), MAX_ANNOTATORS)]
    arrival = rng.exponential(size=(n_tasks, len(team))) / np.maximum(pace[team], 1)
    if votes is not None:
        vote, member = np.nonzero(votes.annotator[:, None] == team)
        arrival[votes.task[vote], member] = np.inf
    return team[arrival.argsort(axis=1)]


def play(
    teams: Teams,
    n_votes: Ints,
    settled: Bools,
    settles_at: Floats,
    order: Ints,
    limits: tuple[int, int],
    rng: np.random.Generator,
) -> Futures:
    """Give each task that isn't `settled` today votes in the `order` from `turns`, up to the (F,) `settles_at`.

    `limits` are the least and the most votes on a task.
    """
    n_futures, n_tasks, k = teams.proba.shape
    weight = teams.proba.reshape(-1, k).copy()  # A row for each future and task. A vote raises one cell of it.
    truth, top, total = draw_classes(weight, rng), weight.max(axis=1), np.ones(len(weight))
    sums = np.zeros((3, n_futures * BARS))
    sums[1:, ::BARS] = [part.reshape(n_futures, -1).sum(axis=1) for part in (1 - top, top * (1 - top))]

    row, n, bar = np.arange(len(weight)), np.tile(n_votes, n_futures), np.zeros(len(weight), dtype=int)
    for step in range(limits[1]):
        before = top / total
        in_doubt = before < settles_at[row // n_tasks] if step else np.tile(~settled, n_futures)
        is_gold = (before == 1) & (step == 0)
        goes_on = np.flatnonzero((n < limits[1]) & (in_doubt | (n < limits[0]) & ~is_gold))
        row, n, bar = row[goes_on], n[goes_on], bar[goes_on]
        top, total, before = top[goes_on], total[goes_on], before[goes_on]
        priority = np.maximum((1 - before) / np.sqrt(np.maximum(n, 1)), LOWEST_BAR)
        depth = np.ceil(np.log(priority) / np.log(LOWEST_BAR) * (BARS - 1)).astype(int).clip(1, BARS - 1)
        bar = np.maximum(bar, np.where(n < limits[0], 0, depth))

        future, task = np.divmod(row, n_tasks)
        skill, luck = teams.skill[future, order[task, step % order.shape[1]]], rng.random(len(row))
        vote = (truth[row] + np.where(luck < skill, 0, 1 + ((luck - skill) / (1 - skill) * (k - 1)).astype(int))) % k
        rise = weight[row, vote] * (odds(skill, k) - 1)
        weight[row, vote] += rise
        n, top, total = n + 1, np.maximum(top, weight[row, vote]), total + rise

        after = top / total
        changes = (None, before - after, after * (1 - after) - before * (1 - before))
        sums += [np.bincount(future * BARS + bar, change, n_futures * BARS) for change in changes]
    return Futures(*sums.reshape(3, n_futures, BARS).cumsum(axis=-1))
