"""A finished fit, as stored and as used."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel.live import Scorer
from relabel.votes import Floats, Ints
from relabel_backend.store.models import Fit, Project


@dataclass(frozen=True, eq=False)
class Fitted:
    scorer: Scorer
    annotators: Ints  # (A,) their ids, in the order of the scorer's codes
    tasks: Ints  # (T,) their keys, ascending
    context: Floats  # (T, C)

    @classmethod
    def untrained(cls, n_classes: int, strategy: str) -> "Fitted":
        scorer, nobody = Scorer.untrained(n_classes, strategy), np.zeros(0, dtype=np.int64)
        return cls(scorer, nobody, nobody, np.zeros((0, scorer.context_width)))

    @property
    def team_accuracy(self) -> float:
        """The share of all votes that the fit takes to be right."""
        record = self.scorer.annotators
        n_votes = record.n_labels.sum()
        return float(np.nansum(record.accuracy * record.n_labels) / n_votes) if n_votes else 0.0

    def context_of(self, tasks: Sequence[int]) -> Floats:
        """NaN for a task that came after the fit."""
        rows = np.searchsorted(self.tasks, tasks)
        known = rows < len(self.tasks)
        known[known] = self.tasks[rows[known]] == np.asarray(tasks)[known]
        context = np.full((len(tasks), self.context.shape[1]), np.nan)
        context[known] = self.context[rows[known]]
        return context

    def to_bytes(self) -> bytes:
        buffer, scorer = io.BytesIO(), np.frombuffer(self.scorer.to_bytes(), np.uint8)
        np.savez(buffer, scorer=scorer, annotators=self.annotators, tasks=self.tasks, context=self.context)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fitted":
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        scorer = Scorer.from_bytes(arrays["scorer"].tobytes())
        return cls(scorer, arrays["annotators"], arrays["tasks"], arrays["context"])


class FitCache:
    """Each project's latest fit, read from the store once."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[float | None, list[str], Fitted]] = {}

    def latest(self, session: Session, project: Project, classes: list[str]) -> Fitted:
        """An untrained one if no fit for these classes has finished."""
        cached = self._latest.get(project.id)
        if project.fit.finished_at and (cached is None or cached[0] != project.fit.finished_at):
            query = select(Fit.finished_at, Fit.classes, Fit.arrays).where(Fit.project_id == project.id)
            finished_at, fitted_classes, arrays = session.execute(query).one()
            cached = self._latest[project.id] = finished_at, fitted_classes, Fitted.from_bytes(arrays or b"")
        if cached and cached[1] == classes:
            return cached[2]
        return Fitted.untrained(len(classes), project.policy.strategy)
