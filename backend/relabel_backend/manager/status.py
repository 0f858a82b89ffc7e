"""How a project stands, from the store alone."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from relabel.formats.annotations import WHY_LEFT_OUT, Role
from relabel.policy import OPTIONAL, Reason
from relabel.window import Lane
from relabel_backend.jobs.refit import refit_is_due
from relabel_backend.manager.annotators import Member, members
from relabel_backend.manager.outlook import Outlook, outlook
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Annotation, Mode, Project, Task
from relabel_backend.store.projects import find_project
from relabel_backend.wording import count

NOTHING_TO_LEARN = "There is nothing to learn from yet: no task has a vote."
SILENT_SECONDS = 20  # Several of the service's polls.
SLOW_SECONDS = 2


@dataclass(frozen=True)
class FitStatus:
    state: str  # none, waiting, running, finished or failed
    finished_at: float | None
    seconds: float | None
    n_votes: int
    error: str | None


@dataclass(frozen=True)
class Status:
    project: int
    title: str
    mode: str
    policy: dict[str, Any] | None
    tasks: int
    labeled: int
    votes: int
    budget: int | None
    spent: int
    left: int | None
    first_labels_missing: int
    open: int  # repeats that annotators can take now
    stop: str | None  # why no more are asked for
    is_finished: bool  # whether no task wants a vote that the team could give
    estimated_accuracy: float | None
    is_corrected: bool  # whether an audit has corrected that estimate
    outlook: Outlook
    agreement: dict[str, dict[str, Any]]  # by question: as measured on repeated tasks, and estimated for a typical one
    states: dict[str, int]
    reasons: dict[str, int]
    left_out: dict[str, int]  # annotations that aren't votes, by kind
    annotators: list[Member]
    models: list[dict[str, Any]]  # other models whose predictions are evidence
    fit: FitStatus
    synced_at: float | None
    fault: str | None
    notices: list[str]


def project_status(services: Services, project_id: int) -> Status:
    with services.store.session() as session:
        project, now = find_project(session, project_id), services.clock()
        tally, budget = project.tally, project.policy.budget
        states, reasons, n_open = _count_tasks(session, project)
        left_out = _count_left_out(session, project)
        summary, team = project.fit.summary, members(session, project)
        future = outlook(session, project, project.policy, now)
        return Status(
            project=project.id,
            title=project.title,
            mode=project.mode,
            policy=project.policy_json,
            tasks=tally.tasks,
            labeled=tally.labeled,
            votes=tally.votes,
            budget=budget,
            spent=project.spent,
            left=None if budget is None else max(budget - project.spent, 0),
            first_labels_missing=tally.first_labels_missing,
            open=n_open,
            stop=project.stop,
            is_finished=project.is_finished,
            estimated_accuracy=tally.corrected(project.correction).estimated_accuracy,
            is_corrected=project.correction is not None,
            outlook=future,
            agreement={
                name: report["agreement"] | {"typical": summary["typical_agreement"].get(name)}
                for name, report in summary.get("questions", {}).items()
            },
            states=states,
            reasons=reasons,
            left_out=left_out,
            annotators=team,
            models=summary.get("models", []),
            fit=_fit_status(project, now),
            synced_at=project.reconciled_at,
            fault=current_fault(services, project),
            notices=_set_up_notices(project)
            + _budget_notices(project, reasons)
            + _team_notices(project, reasons, team, future)
            + left_out_notices(left_out),
        )


def current_fault(services: Services, project: Project) -> str | None:
    """What reconcile stored, or one of the faults that keep it from storing anything."""
    fault, now = services.store.disk_fault() or project.fault, services.clock()
    if fault or project.mode == Mode.DISCONNECTED or now - (project.reconciled_at or now) < SILENT_SECONDS:
        return fault
    if services.store.is_locked(locks.reconcile(project.id)):
        return "These figures are old: Relabel is waiting, most likely for Label Studio. Look at its log and its load."
    return "These figures are old, and no task is being reopened. Start `relabel serve`."


def task_counts(services: Services, project_id: int) -> dict[str, dict[str, int]]:
    with services.store.session() as session:
        states, reasons, _ = _count_tasks(session, find_project(session, project_id))
    return {"states": states, "reasons": reasons}


def shown_reason(project: Project, reason: str | None, in_window: bool) -> str:
    """A task that wants a vote ends with the project's reason when the project stops."""
    if reason in OPTIONAL and project.stop and not in_window:
        return project.stop
    return reason or Reason.FIRST_LABEL


def left_out_notices(left_out: dict[str, int]) -> list[str]:
    return [
        f"Left out: {left_out[role]:,} of the annotations {why}"
        for role, why in WHY_LEFT_OUT.items()
        if role in left_out
    ]


def _count_tasks(session: Session, project: Project) -> tuple[dict[str, int], dict[str, int], int]:
    groups = Task.state, Task.reason, Task.in_window, Task.lane
    states: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    n_open = 0
    query = select(*groups, func.count()).where(Task.project_id == project.id).group_by(*groups)
    for state, reason, in_window, lane, n in session.execute(query):
        states[state] += n
        reasons[shown_reason(project, reason, in_window)] += n
        n_open += n if in_window and lane != Lane.FIRST_LABEL else 0
    return dict(states.most_common()), dict(reasons.most_common()), n_open


def _count_left_out(session: Session, project: Project) -> dict[str, int]:
    roles = [role for role in Role if role != Role.VOTE]
    others = Annotation.project_id == project.id, Annotation.task_key.is_not(None), Annotation.role.in_(roles)
    query = select(Annotation.role, func.count()).where(*others).group_by(Annotation.role)
    return dict(session.execute(query).all())


def _fit_status(project: Project, now: float) -> FitStatus:
    fit = project.fit
    if fit.error:
        state = "failed"
    elif fit.has_begun:
        state = "running"
    elif refit_is_due(project, now):
        state = "waiting"
    else:
        state = "finished" if fit.finished_at else "none"
    seconds = fit.finished_at - fit.started_at if fit.finished_at else None
    return FitStatus(state, fit.finished_at, seconds, fit.summary.get("n_votes", 0), fit.error)


def _set_up_notices(project: Project) -> list[str]:
    if project.mode == Mode.DISCONNECTED:
        return []
    notices = []
    if project.mode == Mode.OBSERVING:
        notices.append(f"Relabel only observes. Save a policy, or run `relabel policy {project.id} --resume`.")
    if project.reply_seconds > SLOW_SECONDS:
        notices.append(
            f"Label Studio is slow: it takes {project.reply_seconds:.0f} s to answer, so tasks are reopened late. "
            "Look at its log and its load."
        )
    if project.is_synced and not project.has_webhook:
        notices.append(f"The webhook is missing, so Relabel reacts seconds late. Run `relabel connect {project.id}`.")
    if project.fit.error:
        notices.append(f"The last refit failed, and will be tried again. {project.fit.error}")
    if project.is_synced and not project.fault and project.form.notice:
        notices.append(project.form.notice)
    if project.audit_is_outdated:
        notices.append("The labels have changed much since the audit, and a new one would correct the estimate better.")
    if project.tally.votes == 0:
        notices.append(NOTHING_TO_LEARN)
    return notices


def _budget_notices(project: Project, reasons: dict[str, int]) -> list[str]:
    budget, missing = project.policy.budget, project.tally.first_labels_missing
    raise_it = f"Raise it in the policy, or with `relabel policy {project.id} --budget N`."
    if budget is None:
        return []
    if missing and (over := project.spent + missing - budget) > 0:
        return [f"First labels are never withheld, and will pass the budget by {over:,}. {raise_it}"]
    if project.stop == Reason.OUT_OF_BUDGET and (missing or reasons.get(Reason.OUT_OF_BUDGET)):
        waiting = count(reasons.get(Reason.OUT_OF_BUDGET, 0), "task")
        return [f"The budget has nothing left for repeats, and {waiting} could use one. {raise_it}"]
    return []


def _team_notices(project: Project, reasons: dict[str, int], team: list[Member], future: Outlook) -> list[str]:
    notices = [
        f"{m.name} seems to be {m.flag['kind']}. {m.flag['sentence']}" for m in team if m.flag and not m.excluded_at
    ]
    notices += [
        f"{m.name} is excluded, and has spent {count(m.spent_since_excluded, 'label')} since. "
        "Only Label Studio can stop them."
        for m in team
        if m.spent_since_excluded
    ]
    if exhausted := reasons.get(Reason.SEEN_BY_ALL):
        notices.append(
            f"Everyone has seen {count(exhausted, 'doubtful task')}. That takes another annotator, or an expert."
        )
    if future.falls_short and project.stop != Reason.TARGET_REACHED:
        notices.append(f"{future.headline} {future.detail}")
    return notices
