"""Each project's latest finished fit, read from the store once."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel.questions import Fitted
from relabel_backend.store.models import Fit, Project


class FitCache:
    def __init__(self) -> None:
        self._latest: dict[int, tuple[float | None, Fitted]] = {}

    def latest(self, session: Session, project: Project) -> Fitted:
        """An untrained one if none has finished. A question that has changed since the fit is scored as untrained."""
        form = project.form
        cached = self._latest.get(project.id)
        if cached is None or cached[0] != project.fit.finished_at or cached[1].form != form:
            query = select(Fit.finished_at, Fit.arrays).where(Fit.project_id == project.id)
            finished_at, arrays = session.execute(query).one()
            fitted = Fitted.from_bytes(arrays, form) if arrays else Fitted.untrained(form, project.policy.strategy)
            cached = self._latest[project.id] = finished_at, fitted
        return cached[1]
