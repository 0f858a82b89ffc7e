"""Finding tasks, and all that is known of one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Select, false, func, select, true
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel.formats.form import answer_text
from relabel.policy import OPTIONAL
from relabel.states import GOLD
from relabel_backend.manager.annotators import names
from relabel_backend.manager.exhibit import Exhibit, exhibit, file_address
from relabel_backend.manager.status import shown_reason
from relabel_backend.media import Media, fetch_media
from relabel_backend.services import Services
from relabel_backend.store.models import Annotation, Audit, AuditItem, Decision, Project, Ruling, Task
from relabel_backend.store.projects import Missing, find_project
from relabel_backend.store.votes import excluded_annotators, load_material

PAGE_SIZE = 50
DECISIONS_SHOWN = 100
OPTIONS_SHOWN = 5
ORDERS = {"task": Task.id, "label": Task.label_text, "confidence": Task.confidence, "votes": Task.n_votes}


class Search(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    q: str = Field(default="", max_length=200)  # words of the task or its label, or its id
    state: str = ""
    reason: str = ""
    sort: Literal["task", "label", "confidence", "votes"] = "task"
    descending: bool = False
    page: int = Field(default=1, ge=1, le=10**6)


@dataclass(frozen=True)
class Vote:
    annotator: str
    answer: str
    role: str  # "vote", or why it isn't one
    at: float


@dataclass(frozen=True)
class Row:
    task: int
    text: str
    label: str | None
    confidence: float | None
    state: str
    reason: str
    is_open: bool
    votes: list[Vote]
    link: str


@dataclass(frozen=True)
class Found:
    tasks: list[Row]
    total: int
    pages: int
    hidden: int  # because an open audit has drawn them


@dataclass(frozen=True)
class Detail:
    row: Row
    exhibit: Exhibit
    probabilities: dict[str, dict[str, float]]  # the likeliest options of each question
    decisions: list[dict[str, Any]]  # newest first
    ruling: str | None


def find_tasks(services: Services, project_id: int, search: Search) -> Found:
    with services.store.session() as session:
        project = find_project(session, project_id)
        hidden = session.scalars(under_audit(project)).all()
        matching = [Task.project_id == project_id, Task.key.not_in(hidden), *_conditions(project, search)]
        column, start = ORDERS[search.sort], (search.page - 1) * PAGE_SIZE
        direction = column.desc() if search.descending else column.asc()
        order: list[Any] = [direction] if search.sort == "task" else [direction.nulls_last(), Task.key]
        if search.q:  # Words take a scan of every text, so one scan finds both the page and the count.
            keys = session.scalars(select(Task.key).where(*matching).order_by(*order)).all()
            total, keys = len(keys), keys[start : start + PAGE_SIZE]
        else:
            total = session.execute(select(func.count()).where(*matching)).scalar_one()
            keys = session.scalars(
                select(Task.key).where(*matching).order_by(*order).limit(PAGE_SIZE).offset(start)
            ).all()
        tasks = {task.key: task for task in session.scalars(select(Task).where(Task.key.in_(keys)))}
        rows = _rows(services, session, project, [tasks[key] for key in keys if key in tasks])
        return Found(rows, total, -(-total // PAGE_SIZE), len(hidden))


def task_detail(services: Services, project_id: int, task_id: int) -> Detail:
    with services.store.session() as session:
        project = find_project(session, project_id)
        task = find_task(session, project, task_id)
        labels = services.fits.latest(session, project).score(*load_material(session, project, [task.key]).arguments)
        probabilities = {
            name: dict(sorted(outcome.probabilities(0).items(), key=lambda pair: -pair[1])[:OPTIONS_SHOWN])
            for name, outcome in labels.questions.items()
            if outcome.label[0] is not None
        }
        columns = Decision.at, Decision.action, Decision.reason, Decision.n_votes, Decision.confidence
        log = select(*columns).where(Decision.project_id == project_id, Decision.task_id == task_id)
        decisions = [row._asdict() for row in session.execute(log.order_by(Decision.id.desc()).limit(DECISIONS_SHOWN))]
        # A ruling for a class that the config has lost since makes no gold, and doesn't count.
        is_ruled = select(Ruling.id).where(Ruling.task_key == task.key, Ruling.is_undone == false()).limit(1)
        ruling = labels.label[0] if labels.state[0] == GOLD and session.scalar(is_ruled) else None
        shown = exhibit(services.settings, project.form, task.id, task.data)
        (row,) = _rows(services, session, project, [task])
        return Detail(row, shown, probabilities, decisions, answer_text(ruling) if ruling else None)


def task_file(services: Services, project_id: int, task_id: int, position: int) -> Media:
    with services.store.session() as session:
        project = find_project(session, project_id)
        address = file_address(project.form, find_task(session, project, task_id).data, position)
    return fetch_media(services.settings, task_id, address)


def find_task(session: Session, project: Project, task_id: int) -> Task:
    task = session.scalar(select(Task).where(Task.project_id == project.id, Task.id == max(min(task_id, 2**62), 0)))
    if task is None:
        raise Missing(f"Project {project.id} has no task {task_id}. It may have been deleted in Label Studio.")
    if session.scalar(under_audit(project).where(AuditItem.task_key == task.key)):
        raise RelabelError(f"Task {task_id} is in the open audit, which must stay blind. Finish the audit to see it.")
    return task


def under_audit(project: Project) -> Select[int | None]:
    """The keys of the tasks whose labels and votes an expert must not see."""
    drawn = select(AuditItem.task_key).join(Audit).where(AuditItem.task_key.is_not(None))
    return drawn.where(Audit.project_id == project.id, Audit.closed_at.is_(None))


def has_reason(project: Project, reason: str) -> ColumnElement[bool]:
    """The tasks for which `shown_reason` gives this."""
    if reason == project.stop:
        return Task.reason.in_(OPTIONAL) & (Task.in_window == false())
    return (Task.reason == reason) & (Task.in_window == true() if project.stop and reason in OPTIONAL else true())


def _conditions(project: Project, search: Search) -> list[ColumnElement[bool]]:
    conditions = []
    if search.q:
        number = search.q.removeprefix("#")
        by_id = Task.id == int(number) if number.isdecimal() and len(number) < 18 else false()
        by_words = Task.words.contains(" ".join(search.q.casefold().split()), autoescape=True)
        conditions.append(
            by_id
            if search.q.startswith("#") and number.isdecimal()
            else by_id | by_words | (Task.label_text == search.q)
        )
    if search.state:
        conditions.append(Task.state == search.state)
    if search.reason:
        conditions.append(has_reason(project, search.reason))
    return conditions


def _rows(services: Services, session: Session, project: Project, tasks: list[Task]) -> list[Row]:
    name_of, excluded, settings = names(session, project), excluded_annotators(session, project), services.settings

    def vote(annotation: Annotation) -> Vote:
        role = "excluded" if annotation.annotator in excluded else annotation.role
        return Vote(name_of[annotation.annotator], answer_text(annotation.answer), role, annotation.created_at)

    studio = settings.label_studio_public_url or settings.label_studio_url
    return [
        Row(
            task.id,
            task.text,
            task.label_text,
            task.confidence,
            task.state,
            shown_reason(project, task.reason, task.in_window),
            task.slots > 0,
            [vote(annotation) for annotation in sorted(task.annotations, key=lambda a: a.id)],
            f"{studio}/projects/{project.id}/data?task={task.id}",
        )
        for task in tasks
    ]
