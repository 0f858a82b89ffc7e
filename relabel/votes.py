"""Votes as integer arrays. Shapes in this package: V votes, T tasks, A annotators, K classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Votes:
    """At most one vote per annotator and task. A task or a class may have no vote."""

    task: Ints  # (V,) in range(n_tasks)
    annotator: Ints  # (V,) in range(n_annotators)
    label: Ints  # (V,) in range(n_classes)
    n_tasks: int
    n_annotators: int
    n_classes: int

    @cached_property
    def counts(self) -> Ints:
        """(T, K) votes for each class on each task."""
        cells = self.task.astype(np.int64) * self.n_classes + self.label
        return np.bincount(cells, minlength=self.n_tasks * self.n_classes).reshape(self.n_tasks, self.n_classes)
