"""Which of a task's Label Studio annotations are votes, and why the others are not."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, field_validator

from relabel.formats.labeling_config import Question

NOBODY = 0  # The annotator of annotations whose account is gone. Label Studio numbers its users from 1.


class Role(StrEnum):
    VOTE = "vote"
    SKIP = "skip"
    EMPTY = "empty"
    REPLACED = "replaced"
    UNKNOWN_CLASS = "unknown class"
    SEVERAL_CHOICES = "several choices"


WHY_LEFT_OUT = {
    Role.EMPTY: 'hold no answer to the question. Add required="true" to the <Choices> control to prevent that.',
    Role.REPLACED: (
        "were followed by another answer to the same task from the same account, and only the latest is a vote. "
        "If they were imported, import them again with each person's completed_by."
    ),
    Role.UNKNOWN_CLASS: "name a choice that the labeling config doesn't have. Put the choice back, or edit them.",
    Role.SEVERAL_CHOICES: "hold several choices, and the question takes one. Edit them in Label Studio.",
}


class Annotation(BaseModel):
    id: int
    completed_by: int = NOBODY
    result: Any = None
    was_cancelled: bool = False
    ground_truth: bool = False
    lead_time: float | None = None
    created_at: datetime
    updated_at: datetime

    @field_validator("completed_by", mode="before")
    @classmethod
    def _annotator_id(cls, value: Any) -> Any:
        return (value.get("id") if isinstance(value, dict) else value) or NOBODY


def read_answers(annotations: Iterable[Annotation], question: Question) -> dict[int, tuple[Role, str | None]]:
    """The role and the class of each of one task's annotations, by id. An annotator's latest answer is their vote."""
    answers: dict[int, tuple[Role, str | None]] = {}
    voted: set[int] = set()
    for annotation in sorted(annotations, key=lambda a: (a.updated_at, a.id), reverse=True):
        role, answer = _read(annotation, question)
        if role == Role.VOTE:
            role = Role.REPLACED if annotation.completed_by in voted else role
            voted.add(annotation.completed_by)
        answers[annotation.id] = role, answer
    return answers


def _read(annotation: Annotation, question: Question) -> tuple[Role, str | None]:
    if annotation.was_cancelled:
        return Role.SKIP, None
    picked = {str(choice) for choice in _choices(annotation.result, question.name)}
    if len(picked) != 1:
        return Role.SEVERAL_CHOICES if picked else Role.EMPTY, None
    answer = question.options.get(picked.pop())
    return Role.UNKNOWN_CLASS if answer is None else Role.VOTE, answer


def _choices(result: Any, control: str) -> Iterable[Any]:
    """Label Studio's API stores any JSON as a result, so nothing about its shape can be assumed."""
    for item in result if isinstance(result, list) else ():
        match item:
            case {"from_name": name, "value": {"choices": choices}} if name == control and choices is not None:
                yield from choices if isinstance(choices, list) else [choices]
