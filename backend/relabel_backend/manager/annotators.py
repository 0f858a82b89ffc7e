"""The team: how each person does, and leaving someone's votes out."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import func, select, true
from sqlalchemy.orm import Session

from relabel.formats.annotations import NOBODY
from relabel_backend.services import Services
from relabel_backend.store.models import Annotation, Annotator, Project
from relabel_backend.store.projects import Missing, find_project


@dataclass(frozen=True)
class Member:
    """The figures are those of the last refit, or of the last one before they were excluded."""

    id: int
    name: str
    last_active_at: float
    excluded_at: float | None
    spent_since_excluded: int
    n_labels: int = 0
    accuracy: float | None = None
    lower: float | None = None
    upper: float | None = None
    trend: list[float] = field(default_factory=list)  # accuracy in equal runs of their votes, oldest first
    flag: dict[str, str] | None = None  # kind and sentence
    confusions: list[dict[str, Any]] = field(default_factory=list)
    seconds_per_label: float | None = None


def list_members(services: Services, project_id: int) -> list[Member]:
    with services.store.session() as session:
        return members(session, find_project(session, project_id))


def members(session: Session, project: Project) -> list[Member]:
    records, found = _records(project), []
    for annotator in _all(session, project):
        record = (annotator.last_record if annotator.excluded_at else records.get(annotator.id)) or {}
        person = annotator.id, _name(annotator), annotator.last_active_at, annotator.excluded_at
        figures = {name: value for name, value in record.items() if name != "id"}
        found.append(Member(*person, _spent_since_excluded(session, annotator), **figures))
    return sorted(found, key=lambda member: (member.flag is None, member.name))


def set_excluded(services: Services, project_id: int, annotator_id: int, excluded: bool) -> None:
    """The next reconcile drops or restores their votes, and asks their tasks again as far as the budget goes."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        annotator = next((a for a in _all(session, project) if a.id == annotator_id), None)
        if annotator is None:
            raise Missing(f"Nobody with the id {annotator_id} has labeled in project {project_id}.")
        if not excluded:
            annotator.excluded_at = None
        elif annotator.excluded_at is None:
            annotator.excluded_at = services.clock()
            annotator.last_record = _records(project).get(annotator_id, annotator.last_record)


def names(session: Session, project: Project) -> dict[int, str]:
    return {annotator.id: _name(annotator) for annotator in _all(session, project)}


def _name(annotator: Annotator) -> str:
    return "no account" if annotator.id == NOBODY else annotator.name or f"user {annotator.id}"


def _all(session: Session, project: Project) -> list[Annotator]:
    return list(session.scalars(select(Annotator).where(Annotator.project_id == project.id)))


def _records(project: Project) -> dict[int, dict[str, Any]]:
    return {record["id"]: record for record in project.fit.summary.get("annotators", [])}


def _spent_since_excluded(session: Session, annotator: Annotator) -> int:
    if annotator.excluded_at is None:
        return 0
    theirs = Annotation.project_id == annotator.project_id, Annotation.annotator == annotator.id
    later = Annotation.created_at > annotator.excluded_at, Annotation.is_paid == true()
    return session.execute(select(func.count()).where(*theirs, *later)).scalar_one()
