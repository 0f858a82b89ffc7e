"""The parts of Label Studio's replies that Relabel uses. The rest, which includes passwords, is dropped on arrival."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from relabel.formats.annotations import Annotation

# Never changes: a new version would give every task a second prediction.
MODEL_VERSION = "relabel-priority"


class StudioProject(BaseModel):
    id: int
    title: str | None = None
    created_at: datetime
    label_config: str | None = None
    task_number: int = 0
    total_annotations_number: int = 0
    total_predictions_number: int = 0
    maximum_annotations: int
    sampling: str | None
    skip_queue: str | None
    show_overlap_first: bool
    show_collab_predictions: bool
    model_version: str | None = None


class Prediction(BaseModel):
    id: int
    task: int
    score: float | None = None
    model_version: str | None = None
    result: Any = None


class ProjectEntry(BaseModel):
    id: int
    title: str | None = None


class ProjectPage(BaseModel):
    results: list[ProjectEntry]
    next: str | None = None


class Tab(BaseModel):
    id: int
    data: dict[str, Any] | None = None


class StudioTask(BaseModel):
    id: int
    created_at: datetime
    updated_at: datetime
    overlap: int
    is_labeled: bool
    data: dict[str, Any]
    annotations: list[Annotation]
    predictions: list[Prediction]

    @property
    def scores(self) -> list[Prediction]:
        """Our own predictions. More than one is a duplicate."""
        return [prediction for prediction in self.predictions if prediction.model_version == MODEL_VERSION]


class TaskPage(BaseModel):
    tasks: list[StudioTask]
    total: int

    @property
    def is_last(self) -> bool:
        """By the count and not by the page's length, since a server may cap the page size."""
        return len(self.tasks) >= self.total or not self.tasks


class User(BaseModel):
    id: int
    email: str = ""


class Backend(BaseModel):
    id: int
    url: str
    title: str | None = None
    state: str
    error_message: str | None = None


class Webhook(BaseModel):
    id: int
    url: str
    is_active: bool
    send_for_all_actions: bool
    headers: dict[str, str]
