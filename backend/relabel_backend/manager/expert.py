"""The tasks that the team could not settle, and an expert's rulings on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel.formats.answers import check_answer
from relabel.formats.form import answer_text
from relabel.policy import Reason
from relabel_backend.manager.tasks import Detail, find_task, has_reason, task_detail, under_audit
from relabel_backend.services import Services
from relabel_backend.store.models import Project, Ruling, Task
from relabel_backend.store.projects import find_project

TEAM_IS_DONE = (Reason.AT_LIMIT, Reason.SEEN_BY_ALL, Reason.SKIPPED_BY_ALL, Reason.LEFT_BLANK)


@dataclass(frozen=True)
class LastRuling:
    task: int
    answer: str


@dataclass(frozen=True)
class Queue:
    waiting: int
    skipped: int  # the position of `task` in the queue
    task: Detail | None
    last: LastRuling | None  # what Undo would take back


def expert_queue(services: Services, project_id: int, skipped: int = 0) -> Queue:
    """The least sure task first. Skipping past the end starts again."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        conditions = _waiting(project)
        waiting = session.execute(select(func.count()).where(*conditions)).scalar_one()
        skipped = skipped % waiting if waiting else 0
        queue = select(Task.key).where(*conditions).order_by(Task.confidence.asc().nulls_first(), Task.key)
        task_id = session.scalar(select(Task.id).where(Task.key == queue.offset(skipped).limit(1).scalar_subquery()))
        ruling = _last_ruling(session, project)
    last = LastRuling(ruling.task_id, answer_text(ruling.answer)) if ruling else None
    return Queue(waiting, skipped, None if task_id is None else task_detail(services, project_id, task_id), last)


def rule(services: Services, project_id: int, task_id: int, submitted: Mapping[str, Any]) -> None:
    """The answer is gold from now on. Label Studio's annotations stay as they are."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        task = find_task(session, project, task_id)
        answer = check_answer(submitted, project.form, task.data)
        session.add(
            Ruling(project_id=project_id, task_key=task.key, task_id=task_id, at=services.clock(), answer=answer)
        )


def undo_ruling(services: Services, project_id: int, task_id: int) -> None:
    """Take back the task's latest ruling. An audit's answers stay, since a certificate rests on them."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        ruling = _last_ruling(session, project, Ruling.task_key == find_task(session, project, task_id).key)
        if ruling is None:
            raise RelabelError(f"Task {task_id} has no decision that can be undone. Decide it again to change it.")
        ruling.is_undone, ruling.is_applied = True, False


def _waiting(project: Project) -> list[ColumnElement[bool]]:
    given_up: ColumnElement[bool] = Task.reason.in_(TEAM_IS_DONE)
    if project.stop == Reason.OUT_OF_BUDGET:
        given_up |= has_reason(project, Reason.OUT_OF_BUDGET) & (Task.n_votes > 0)
    # Reconcile is a moment behind: a task that was just decided must not come again, and one just undone must.
    changed = select(Ruling.task_key).where(Ruling.project_id == project.id, Ruling.is_applied == false())
    standing = select(Ruling.task_key).where(*_standing(project))
    ruled = standing.where(Ruling.is_applied == false())
    wanted = given_up | ((Task.reason == Reason.EXPERT) & Task.key.in_(changed) & Task.key.not_in(standing))
    return [Task.project_id == project.id, wanted, Task.key.not_in(ruled), Task.key.not_in(under_audit(project))]


def _standing(project: Project) -> list[ColumnElement[bool]]:
    return [Ruling.project_id == project.id, Ruling.is_undone == false(), Ruling.task_key.is_not(None)]


def _last_ruling(session: Session, project: Project, *conditions: ColumnElement[bool]) -> Ruling | None:
    own = Ruling.audit_id.is_(None), Ruling.task_key.not_in(under_audit(project))
    return session.scalar(
        select(Ruling).where(*_standing(project), *own, *conditions).order_by(Ruling.id.desc()).limit(1)
    )
