"""A Label Studio annotation, and the roles that it can have: a vote, or one of the reasons why it is none."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, field_validator

NOBODY = 0  # The annotator of annotations whose account is gone. Label Studio numbers its users from 1.


class Role(StrEnum):
    VOTE = "vote"
    SKIP = "skip"
    EMPTY = "empty"
    REPLACED = "replaced"
    UNKNOWN_CLASS = "unknown class"
    SEVERAL_CHOICES = "several choices"


WHY_LEFT_OUT = {
    Role.EMPTY: 'answer no question. Add required="true" to the control to prevent that.',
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
