"""Finding projects, and changing their policies."""

from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel_backend.store.models import Fit, Mode, PolicyChange, Project

MAX_PROJECT_ID = 2**31 - 1


class Missing(RelabelError):
    """What was asked for doesn't exist."""


def find_project(session: Session, project_id: int) -> Project:
    project = session.get(Project, project_id) if 0 < project_id <= MAX_PROJECT_ID else None
    if project is None:
        raise Missing(
            f"Relabel doesn't know project {project_id}. Run `relabel connect {project_id}`, or set RELABEL_DATA_DIR "
            "as it is for `relabel serve`."
        )
    return project


def watch_project(session: Session, project_id: int) -> Project:
    """The project, added if it is new, and observed again if it was disconnected."""
    project = session.get(Project, project_id)
    if project is None:
        project = Project(id=project_id, fit=Fit())
        session.add(project)
        session.flush()
    elif project.mode == Mode.DISCONNECTED:
        project.mode, project.is_synced, project.sweep_after, project.checked_at = Mode.OBSERVING, False, 0, 0.0
        # What the old policy says about the labels still holds. What to spend is a new decision.
        project.policy_json = project.policy_json and project.policy_json | {"budget": None, "paused": False}
    return project


def set_policy(session: Session, project: Project, changes: dict[str, Any], source: str, now: float) -> None:
    """Change some values and keep the rest. Setting a policy is what ends mere observing."""
    # Take the row's write lock and read it again, so that two changes at once both count.
    session.execute(update(Project).where(Project.id == project.id).values(id=Project.id))
    session.refresh(project, ["policy_json", "mode"])
    policy = project.policy.changed(changes).model_dump()
    if policy != project.policy_json:
        project.policy_json = policy
        session.add(PolicyChange(project_id=project.id, at=now, source=source, policy_json=policy))
    if project.mode == Mode.OBSERVING:
        project.mode = Mode.CONNECTED
