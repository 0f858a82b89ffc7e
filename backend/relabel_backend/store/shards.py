"""A project in random parts that each fit in memory. Most projects are one."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel.votes import Ints
from relabel_backend.store.models import Project, Task

MAX_TASKS = 50_000  # Weighing so many takes about 1 GB, and more would teach little about the team or the texts.
VOTED_SHARE = 0.8  # Of a shard. The goal "model" chooses its new examples among the rest.


@dataclass(frozen=True, eq=False)
class Shards:
    """Each holds the keys of its tasks."""

    voted: list[Ints]  # All tasks with a vote, evenly. Other tasks fill them up.
    others: list[Ints]

    @classmethod
    def of(cls, session: Session, project: Project) -> "Shards":
        query = select(Task.key, Task.n_rows).where(Task.project_id == project.id).execution_options(yield_per=10_000)
        rows = np.fromiter((n for row in session.execute(query) for n in row), np.int64).reshape(-1, 2)
        key, n_rows = np.random.default_rng(0).permutation(rows[rows[:, 0].argsort()]).T
        keys = key[np.argsort(n_rows == 0, kind="stable")]
        n = max(min(math.ceil(np.count_nonzero(n_rows) / (VOTED_SHARE * MAX_TASKS)), _enough_for(keys)), 1)
        taken, rest = keys[: n * MAX_TASKS], keys[n * MAX_TASKS :]
        return cls(_deal(taken, n), _deal(rest, _enough_for(rest)))

    @property
    def all(self) -> list[Ints]:
        return self.voted + self.others

    @property
    def n_tasks(self) -> int:
        return sum(map(len, self.all))

    def sample(self, size: int) -> Ints:
        return np.random.default_rng(0).permutation(np.concatenate(self.all))[:size]


def _enough_for(keys: Ints) -> int:
    return math.ceil(len(keys) / MAX_TASKS)


def _deal(keys: Ints, n: int) -> list[Ints]:
    return [np.sort(keys[shard::n]) for shard in range(n)]
