"""What Relabel does as an ML backend, apart from HTTP. Nothing here waits for Label Studio, a lock or a refit."""

import json
import re
from typing import Any

from sqlalchemy import select

from relabel.errors import RelabelError
from relabel.formats.config import parse_form
from relabel.policy import Policy
from relabel.window import Lane, score
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.jobs.write import initial_score
from relabel_backend.services import Services
from relabel_backend.store.models import Mode, Project, Task
from relabel_backend.store.projects import MAX_PROJECT_ID, set_policy, watch_project
from relabel_backend.store.votes import KEYS_PER_QUERY
from relabel_backend.studio.api import prediction
from relabel_backend.studio.records import MODEL_VERSION

TRAINING_REQUESTS = ("START_TRAINING", "PROJECT_UPDATED")
ANNOTATION_EVENTS = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED")


class MLBackend:
    def __init__(self, services: Services, scheduler: Scheduler) -> None:
        self._services = services
        self._scheduler = scheduler

    def setup(self, project: Any, config: Any, extra_params: Any, url: str) -> None:
        """Start observing. Extra params set a policy when they are new, so a later `relabel policy` isn't undone."""
        project_id, params = _project_id(project), _policy_values(extra_params)
        parse_form(config if isinstance(config, str) else "")
        with self._services.store.session() as session:
            known = session.get(Project, project_id)
            if known and known.mode == Mode.LEAVING:
                return
            stored = watch_project(session, project_id)
            # Behind a proxy, the address of the request is not the one that Label Studio called.
            is_told = "public_url" in self._services.settings.model_fields_set
            stored.backend_url = stored.backend_url or (self._services.settings.public_url if is_told else url)
            if params != (stored.extra_params or {}):
                stored.extra_params = params
                session.flush()
                if params:
                    set_policy(session, stored, params, "Model page", self._services.clock())

    def predict(self, project: Any, tasks: Any) -> list[Any]:
        """One score per task and never an answer, from what is stored. Nothing for a project that is only observed."""
        project_id = _project_id(project)
        if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise RelabelError('Send the tasks as a list of objects under "tasks".')
        ids = [task["id"] if type(task.get("id")) is int and 0 < task["id"] < 2**63 else 0 for task in tasks]
        with self._services.store.session() as session:
            stored = session.get(Project, project_id)
            if stored is None or stored.mode != Mode.CONNECTED or stored.policy.prelabels == "keep":
                return [[] for _ in tasks]
            query = select(Task.id, Task.wanted_score, Task.rank).where(Task.project_id == project_id)
            scores = {
                task_id: score(Lane.REPEAT, rank) if wanted is None else wanted
                for start in range(0, len(ids), KEYS_PER_QUERY)
                for task_id, wanted, rank in session.execute(
                    query.where(Task.id.in_(ids[start : start + KEYS_PER_QUERY]))
                )
            }
        return [
            [] if _is_scored(task) else prediction(initial_score(task_id, scores.get(task_id)))
            for task, task_id in zip(tasks, ids, strict=True)
        ]

    def notify(self, project: Any, action: Any) -> None:
        """An event is only a hint to look: what changed is read from Label Studio."""
        train = action in TRAINING_REQUESTS
        self._scheduler.wake(_project_id(project), check=action not in ANNOTATION_EVENTS, train=train)


def _is_scored(task: dict[str, Any]) -> bool:
    """Label Studio would add a second score, and never replace the first."""
    found = task.get("predictions")
    return isinstance(found, list) and any(
        isinstance(p, dict) and p.get("model_version") == MODEL_VERSION for p in found
    )


def _project_id(project: Any) -> int:
    """Label Studio names a project by an object, or by its id and its creation time, as in "7.1798915962"."""
    found = re.fullmatch(r"([0-9]{1,10})(\.[0-9]+)?", str(project.get("id") if isinstance(project, dict) else project))
    if not found or not 0 < int(found[1]) <= MAX_PROJECT_ID:
        raise RelabelError('The request names no project. Give its id under "project".')
    return int(found[1])


def _policy_values(extra_params: Any) -> dict[str, Any]:
    """The Model page sends its text box as a string, and the API sends an object."""
    try:
        values = json.loads(extra_params.strip() or "null") if isinstance(extra_params, str) else extra_params
    except (ValueError, RecursionError):
        values = extra_params
    if values is not None and not isinstance(values, dict):
        raise RelabelError('Extra params must be a JSON object, such as {"budget": 5000}, or empty.')
    Policy().changed(values or {})
    return values or {}
