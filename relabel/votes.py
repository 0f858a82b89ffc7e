"""Votes as integer arrays. Shapes in this package: V votes, T tasks, A annotators, K classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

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
        cells = self.task.astype(np.int64) * self.n_classes + self.label
        return np.bincount(cells, minlength=self.n_tasks * self.n_classes).reshape(self.n_tasks, self.n_classes)

    @cached_property
    def per_task(self) -> Ints:
        """(T,) votes on each task."""
        return np.bincount(self.task, minlength=self.n_tasks)

    @cached_property
    def per_annotator(self) -> Ints:
        """(A,) votes by each annotator."""
        return np.bincount(self.annotator, minlength=self.n_annotators)

    def select(self, rows: Ints | Bools) -> "Votes":
        """Some of the votes, with the same codes for tasks, annotators and classes."""
        return replace(self, task=self.task[rows], annotator=self.annotator[rows], label=self.label[rows])
