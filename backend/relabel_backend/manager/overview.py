"""All projects at a glance, and one project in full."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from relabel.errors import RelabelError
from relabel.policy import Policy
from relabel.saving import FixedOverlap
from relabel_backend.manager.audits import AuditRecord, list_audits
from relabel_backend.manager.outlook import same_by_fixed_overlap
from relabel_backend.manager.status import Status, current_fault, project_status
from relabel_backend.services import Services
from relabel_backend.store.models import Mode, PolicyChange, Project, Snapshot
from relabel_backend.store.projects import find_project

CONFUSIONS_SHOWN = 6


@dataclass(frozen=True)
class Entry:
    id: int
    title: str
    mode: str = "not connected"
    tasks: int | None = None
    spent: int | None = None
    budget: int | None = None
    estimated_accuracy: float | None = None
    stop: str | None = None
    is_finished: bool = False
    fault: str | None = None


@dataclass(frozen=True)
class Projects:
    projects: list[Entry]
    problem: str | None  # why Label Studio's own list is missing


@dataclass(frozen=True)
class Point:
    at: float
    spent: int
    estimated_accuracy: float


@dataclass(frozen=True)
class Confusion:
    question: str
    label: str
    vote: str
    count: int
    share: float  # of the votes on tasks with that label


@dataclass(frozen=True)
class Overview:
    status: Status
    history: list[Point]
    confusions: list[Confusion]
    fixed_overlap: FixedOverlap | str | None
    audits: list[AuditRecord]

    @property
    def certificate(self) -> AuditRecord | None:
        return next((audit for audit in reversed(self.audits) if audit.certificate), None)


@dataclass(frozen=True)
class Change:
    at: float
    source: str
    values: dict[str, tuple[Any, Any]]  # before and after


def list_projects(services: Services) -> Projects:
    try:
        entries = {p.id: Entry(p.id, p.title or f"Project {p.id}") for p in services.studio.projects()}
        problem = None
    except RelabelError as error:
        entries, problem = {}, str(error)
    with services.store.session() as session:
        for p in session.scalars(select(Project).where(Project.created_at.is_not(None))):
            if p.mode != Mode.DISCONNECTED or p.spent:
                estimate = p.tally.corrected(p.correction).estimated_accuracy
                figures = p.tally.tasks, p.spent, p.policy.budget, estimate
                entries[p.id] = Entry(
                    p.id, p.title, p.mode, *figures, p.stop, p.is_finished, current_fault(services, p)
                )
    return Projects(sorted(entries.values(), key=lambda entry: (entry.mode != Mode.CONNECTED, -entry.id)), problem)


def overview(services: Services, project_id: int) -> Overview:
    status = project_status(services, project_id)
    with services.store.session() as session:
        project = find_project(session, project_id)
        columns = Snapshot.at, Snapshot.spent, Snapshot.estimated_accuracy
        query = select(*columns).where(Snapshot.project_id == project_id, Snapshot.spent < status.spent)
        history = [Point(*row) for row in session.execute(query.order_by(Snapshot.id))]
        if status.estimated_accuracy is not None:
            history.append(Point(status.synced_at or services.clock(), status.spent, status.estimated_accuracy))
        confusions, fixed = _confusions(project), same_by_fixed_overlap(project)
    return Overview(status, history, confusions, fixed, list_audits(services, project_id))


def policy_history(services: Services, project_id: int) -> list[Change]:
    """Newest first."""
    with services.store.session() as session:
        before = Policy().model_dump()
        query = select(PolicyChange).where(PolicyChange.project_id == project_id).order_by(PolicyChange.id)
        changes = []
        for row in session.scalars(query):
            values = {name: (before.get(name), new) for name, new in row.policy_json.items() if before.get(name) != new}
            changes.append(Change(row.at, row.source, values))
            before = row.policy_json
    return changes[::-1]


def _confusions(project: Project) -> list[Confusion]:
    found = []
    for question, report in project.fit.summary.get("questions", {}).items():
        totals: dict[str, int] = {}
        for cell in report["confusions"]:
            totals[cell["label"]] = totals.get(cell["label"], 0) + cell["count"]
        wrong = [cell for cell in report["confusions"] if cell["label"] != cell["vote"]]
        found += [Confusion(question, **cell, share=cell["count"] / totals[cell["label"]]) for cell in wrong]
    return sorted(found, key=lambda confusion: -confusion.count)[:CONFUSIONS_SHOWN]
