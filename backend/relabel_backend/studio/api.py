"""The calls that Relabel makes to Label Studio. None of them touches an annotation."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from relabel.errors import RelabelError
from relabel_backend.settings import Settings
from relabel_backend.studio.client import BULK_SECONDS, Client, NotFound, Refused, StudioError
from relabel_backend.studio.records import (
    MODEL_VERSION,
    Backend,
    Prediction,
    ProjectEntry,
    ProjectPage,
    StudioProject,
    Tab,
    TaskPage,
    User,
    Webhook,
)

T = TypeVar("T")

PAGE_SIZE = 500

ANNOTATION_FIELDS = "id,created_at,updated_at,result,completed_by,was_cancelled,ground_truth,lead_time"
TASK_FIELDS = "id,created_at,updated_at,overlap,is_labeled,data,predictions"
TASK_SHAPE = {
    "fields": "all",
    "include": ",".join([TASK_FIELDS, *(f"annotations.{name}" for name in ANNOTATION_FIELDS.split(","))]),
    "expand": "annotations",  # Otherwise Label Studio builds a serializer for each task's, which doubles its time.
    "resolve_uri": "false",
}


class Studio:
    def __init__(self, client: Client, page_size: int = PAGE_SIZE) -> None:
        self.client = client
        self.page_size = page_size

    @classmethod
    def of(cls, settings: Settings) -> "Studio":
        if not settings.label_studio_url:
            raise RelabelError("Set LABEL_STUDIO_URL to the address of Label Studio, such as http://localhost:8080.")
        if not settings.label_studio_api_key:
            raise RelabelError(
                "Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings > Personal Access Token."
            )
        return cls(Client(settings.label_studio_url, settings.label_studio_api_key.get_secret_value()))

    def me(self) -> User:
        return self._read(User, "/api/current-user/whoami")

    def users(self) -> list[User]:
        return self._read(list[User], "/api/users/")

    def projects(self) -> list[ProjectEntry]:
        entries: list[ProjectEntry] = []
        for number in count(1):
            page = self._read(ProjectPage, "/api/projects/", include="id,title", page=number, page_size=100)
            entries += page.results
            if not page.next:
                break
        return entries

    def project(self, project: int) -> StudioProject:
        return self._read_of(project, StudioProject, f"/api/projects/{project}/")

    def update_project(self, project: int, changes: Mapping[str, Any]) -> None:
        self.client.write("PATCH", f"/api/projects/{project}/", dict(changes), BULK_SECONDS)

    def task_page(self, project: int, after: int = 0, since: float | None = None, size: int | None = None) -> TaskPage:
        """The next tasks by id. Paging by id, unlike by number, neither skips nor repeats while tasks change."""
        filters = [_filter("id", "greater", "Number", after)]
        if since is not None:
            moment = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            filters.append(_filter("updated_at", "greater_or_equal", "Datetime", moment))
        return self._tasks(project, size or self.page_size, filters=_all_of(*filters))

    def task_pages(self, project: int, after: int, at_most: int) -> Iterator[TaskPage]:
        """Each is fetched while the caller works on the one before."""
        with ThreadPoolExecutor(1) as pool:
            page = self.task_page(project, after)
            for _ in range(at_most - 1):
                if page.is_last:
                    break
                coming = pool.submit(self.task_page, project, page.tasks[-1].id)
                yield page
                page = coming.result()
            yield page

    def latest_change(self, project: int) -> TaskPage:
        """With the one task that changed last."""
        return self._tasks(project, 1, ordering=["-tasks:updated_at"])

    def _tasks(self, project: int, size: int, **query: Any) -> TaskPage:
        params = TASK_SHAPE | {"project": project, "page_size": size, "query": json.dumps(query)}
        return self._read_of(project, TaskPage, "/api/tasks/", **params)

    def set_overlap(self, task: int, overlap: int, is_labeled: bool) -> None:
        self.client.write("PATCH", f"/api/tasks/{task}/", {"overlap": overlap, "is_labeled": is_labeled})

    def scores(self, project: int) -> dict[int, tuple[int, float | None]]:
        """The id and the score of our first prediction on each task."""

        def shrink(found: dict[str, Any]) -> tuple[int, int, float | None] | None:
            is_ours = found.get("model_version") == MODEL_VERSION and "task" in found
            return (found["id"], found["task"], found["score"]) if is_ours else None

        ours = filter(None, self.client.read_long_list("/api/predictions/", shrink, project=project))
        return {task: (prediction_id, score) for prediction_id, task, score in sorted(ours, reverse=True)}

    def add_score(self, task: int, score: float) -> Prediction:
        body = self.client.write("POST", "/api/predictions/", {"task": task} | prediction(score))
        return Prediction.model_validate(body)

    def add_scores(self, project: int, scores: Mapping[int, float]) -> None:
        body = [{"task": task} | prediction(score) for task, score in scores.items()]
        created = self.client.write("POST", f"/api/projects/{project}/import/predictions", body, BULK_SECONDS)[
            "created"
        ]
        if created != len(body):
            raise StudioError(f"Label Studio stored {created} of {len(body)} scores. Its log says why.")

    def set_score(self, prediction_id: int, score: float) -> None:
        self.client.write("PATCH", f"/api/predictions/{prediction_id}/", {"score": score})

    def delete_score(self, prediction_id: int) -> None:
        with suppress(NotFound):
            self.client.write("DELETE", f"/api/predictions/{prediction_id}/")

    def delete_scores(self, project: int) -> None:
        body = {"model_version": MODEL_VERSION}
        self.client.write("DELETE", f"/api/projects/{project}/model-versions/", body, BULK_SECONDS)

    def delete_lone_predictions(self, project: int, tasks: list[int]) -> None:
        """This action takes those of every model, so it passes over a task that has got a second one meanwhile."""
        if tasks:  # Label Studio takes an empty selection for all tasks.
            lone = _all_of(_filter("total_predictions", "equal", "Number", 1))
            body = {"selectedItems": {"all": False, "included": tasks}, "filters": lone}
            self.client.write("POST", f"/api/dm/actions?id=delete_tasks_predictions&project={project}", body)

    def tabs(self, project: int) -> list[Tab]:
        return self._read(list[Tab], "/api/dm/views/", project=project)

    def add_tab(self, project: int, title: str, low: float, high: float) -> None:
        """A tab of the task table with the tasks whose score is in this range, lowest first."""
        scores = _filter("predictions_score", "in", "Number", {"min": low, "max": high})
        data = {"title": title, "ordering": ["tasks:predictions_score"], "filters": _all_of(scores)}
        self.client.write("POST", "/api/dm/views/", {"project": project, "data": data})

    def delete_tab(self, tab: Tab) -> None:
        self.client.write("DELETE", f"/api/dm/views/{tab.id}/")

    def backends(self, project: int) -> list[Backend]:
        """Label Studio calls each backend's /health and /setup before it answers, so `state` is current."""
        return self._read_of(project, list[Backend], "/api/ml/", project=project)

    def webhooks(self, project: int) -> list[Webhook]:
        return self._read(list[Webhook], "/api/webhooks/", project=project)

    def save(self, kind: str, existing: Backend | Webhook | None, fields: Mapping[str, Any]) -> None:
        """Create or update a backend (`kind` is "ml") or a webhook ("webhooks")."""
        method, path = ("PATCH", _path(existing)) if existing else ("POST", f"/api/{kind}/")
        self.client.write(method, path, dict(fields))

    def delete(self, existing: Backend | Webhook) -> None:
        self.client.write("DELETE", _path(existing))

    def _read_of(self, project_id: int, shape: type[T], path: str, **params: Any) -> T:
        try:
            return self._read(shape, path, **params)
        except NotFound as error:
            raise Refused(
                f"Label Studio at {self.client.url} has no project {project_id}. The id is the number after "
                "/projects/ in the project's address.",
                error.status,
                error.detail,
            ) from None

    def _read(self, shape: type[T], path: str, **params: Any) -> T:
        try:
            return TypeAdapter(shape).validate_python(self.client.read(path, **params))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "its top"
            raise StudioError(
                f"The reply of {self.client.url} to {path} is not what Relabel expects, at {place}. "
                "Check that LABEL_STUDIO_URL names a Label Studio of a supported version."
            ) from None


def prediction(score: float) -> dict[str, Any]:
    return {"result": [], "score": score, "model_version": MODEL_VERSION}


def _path(existing: Backend | Webhook) -> str:
    """One route has a closing slash and the other doesn't."""
    return f"/api/ml/{existing.id}" if isinstance(existing, Backend) else f"/api/webhooks/{existing.id}/"


def _all_of(*filters: dict[str, Any]) -> dict[str, Any]:
    return {"conjunction": "and", "items": filters}


def _filter(field: str, operator: str, kind: str, value: Any) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}
