"""Connecting a project, changing its policy, and disconnecting it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel.formats.annotations import Role
from relabel.formats.config import parse_form
from relabel.policy import BadValues, Policy
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.jobs.refit import refit
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Annotation, Mode, Project, Task
from relabel_backend.store.projects import find_project, set_policy, watch_project
from relabel_backend.studio import project_settings, registration
from relabel_backend.studio.client import Refused

Say = Callable[[str], None]


@dataclass(frozen=True)
class SettingChange:
    setting: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Plan:
    project: int
    title: str
    tasks: int
    questions: list[str]
    left_out: str | None
    prelabels: str | None  # the model whose pre-labels annotators see
    changes: list[SettingChange]  # if those are hidden


def plan(services: Services, project_id: int) -> Plan:
    """What `connect` would do."""
    remote = services.studio.project(project_id)
    form, before = parse_form(remote.label_config or ""), project_settings.current(remote)
    changes = _differences(before, project_settings.ALWAYS | project_settings.BLIND)
    prelabels = project_settings.prelabels(remote, registration.TITLE)
    return Plan(project_id, remote.title or "", remote.task_number, list(form.by_name), form.notice, prelabels, changes)


def connect(
    services: Services, project_id: int, url: str, changes: dict[str, Any], source: str, say: Say = lambda _: None
) -> list[SettingChange]:
    """Everything that can be refused is checked before anything in Label Studio is changed. Safe to repeat."""
    studio, store = services.studio, services.store
    remote = studio.project(project_id)
    parse_form(remote.label_config or "")
    with store.session() as session:
        known = session.get(Project, project_id)
    policy = (known.policy if known else Policy()).changed(changes)
    old_url = known.backend_url if known else None
    if known is None or known.original_settings is None:
        ours = registration.find_backend(studio, project_id, old_url or url)
        project_settings.original(remote, ours.title if ours else None, policy)
    registration.check_address(studio, url)

    with store.session() as session:
        watch_project(session, project_id)
    try:
        say("Reading the project")
        reconcile_fully(services, project_id, only_read=True)  # Judging its tasks can wait for the fit.
        with store.session() as session:
            if "budget" in changes or "goal" in changes:
                _check_budget(session, find_project(session, project_id), policy)
        registration.register(studio, project_id, url, services.credentials)
    except RelabelError:
        if known is None or known.mode == Mode.DISCONNECTED:
            _set_mode(services, project_id, Mode.DISCONNECTED)
        raise
    if old_url not in (None, url):
        registration.unregister(studio, project_id, old_url or "")

    say("Learning from its annotations")
    refit(store, project_id, services.clock, embed=False)  # Embeddings can take long, and are left to the next refit.
    with store.session() as session:
        project = find_project(session, project_id)
        project.backend_url = url
        if services.settings.text_model or services.settings.image_model:
            project.refit_asked_at = services.clock()
        session.flush()
        set_policy(session, project, changes, source, services.clock())
    say("Scoring its tasks")
    reconcile_fully(services, project_id)
    return _differences(project_settings.current(remote), project_settings.current(studio.project(project_id)))


def _differences(before: project_settings.Values, after: project_settings.Values) -> list[SettingChange]:
    return [
        SettingChange(meaning, before[name], after[name])
        for name, meaning in project_settings.MEANINGS.items()
        if before[name] != after[name]
    ]


def change_policy(services: Services, project_id: int, changes: dict[str, Any], source: str) -> None:
    """Store the change. The next reconcile applies it."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        if project.mode in (Mode.LEAVING, Mode.DISCONNECTED):
            raise RelabelError(f"Project {project_id} is disconnected. Run `relabel connect {project_id}` first.")
        set_policy(session, project, changes, source, services.clock())


def disconnect(services: Services, project_id: int) -> None:
    """Votes, decisions and policies stay in the store, so the project can still be exported."""
    with services.store.session() as session:
        if find_project(session, project_id).mode == Mode.DISCONNECTED:
            return
    _set_mode(services, project_id, Mode.LEAVING)
    try:
        reconcile_fully(services, project_id)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        _set_mode(services, project_id, Mode.DISCONNECTED)  # The project was deleted, so nothing is left to restore.


def _set_mode(services: Services, project_id: int, mode: Mode) -> None:
    with services.store.session(lock=locks.reconcile(project_id)) as session:
        find_project(session, project_id).mode = mode


def _check_budget(session: Session, project: Project, policy: Policy) -> None:
    unvoted = Task.project_id == project.id, ~Task.annotations.any(Annotation.role == Role.VOTE)
    missing = session.execute(select(func.count()).where(*unvoted)).scalar_one() if policy.goal == "labels" else 0
    if policy.budget is not None and policy.budget <= project.spent + missing:
        problem = (
            f"A budget of {policy.budget:,} leaves nothing for repeats: {project.spent:,} labels are spent and "
            f"{missing:,} tasks still need a first one. The budget counts all of those, so give more than "
            f"{project.spent + missing:,}, or leave the budget out."
        )
        raise BadValues({"budget": problem})
