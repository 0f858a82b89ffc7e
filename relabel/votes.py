"""Votes as integer arrays. Shapes in this package: V votes, T tasks, A annotators, K classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]

NO_LABEL = -1  # In an array of class codes: the task has no label, or no gold.


@dataclass(frozen=True, eq=False)
class Votes:
    """At most one vote per annotator and task. A task or a class may have no vote."""

    task: Ints  # (V,) in range(n_tasks)
    annotator: Ints  # (V,) in range(n_annotators)
    label: Ints  # (V,) in range(n_classes)
    n_tasks: int
    n_annotators: int
    n_classes: int

    def __len__(self) -> int:
        return len(self.task)

    @cached_property
    def counts(self) -> Ints:
        """(T, K) votes for each class on each task."""
        return np.bincount(self.cell, minlength=self.n_classes * self.n_tasks).reshape(self.n_classes, self.n_tasks).T

    @cached_property
    def cell(self) -> Ints:
        """(V,) each vote's place in a (T, K) table that is stored column by column."""
        return self.label.astype(np.int64) * self.n_tasks + self.task

    @cached_property
    def answers(self) -> sparse.csr_array:
        """(T, K * (A + 1)) a one where the task got that answer from that annotator; the last annotator gave none."""
        width = self.n_annotators + 1
        column = self.label.astype(np.int64) * width + self.annotator
        if (self.task[1:] < self.task[:-1]).any():
            column = column[np.argsort(self.task, kind="stable")]
        starts = np.append(0, np.cumsum(self.per_task))
        return sparse.csr_array((np.ones(len(self)), column, starts), (self.n_tasks, self.n_classes * width))

    @cached_property
    def answers_by_task(self) -> sparse.csc_array:
        """The transpose of `answers`, kept because SciPy checks the whole array each time it makes one."""
        return self.answers.T

    @cached_property
    def per_task(self) -> Ints:
        """(T,) votes on each task."""
        return np.bincount(self.task, minlength=self.n_tasks)

    @cached_property
    def per_annotator(self) -> Ints:
        """(A,) votes by each annotator."""
        return np.bincount(self.annotator, minlength=self.n_annotators)

    def on_tasks(self, keep: Bools) -> "Votes":
        """The votes on some of the tasks, which are numbered anew in their old order."""
        some = self.select(np.flatnonzero(keep[self.task]))
        return replace(some, task=(np.cumsum(keep) - 1)[some.task], n_tasks=int(keep.sum()))

    def select(self, rows: Ints | Bools) -> "Votes":
        """Some of the votes, with the same codes for tasks, annotators and classes."""
        return replace(self, task=self.task[rows], annotator=self.annotator[rows], label=self.label[rows])
