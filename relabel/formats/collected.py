"""What is kept of a file while it streams by: each annotation's choices, and as little task data as will do."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from relabel.errors import RelabelError
from relabel.formats.answers import Picks
from relabel.formats.form import Data, Form, Kind, Pick

MAX_VOTES = 5_000_000
MAX_SHOWN_CHARACTERS = 2000  # The classifier reads this much of a text, so that memory doesn't grow with long ones.
UNKNOWN = "(unknown)"  # The one annotator of all annotations that name none

Choice = tuple[tuple[str, tuple[Pick, ...]], ...]  # Picks, in a shape that can be a key
Moment = tuple[float, int]  # When an annotation was last changed, and its id


@dataclass(frozen=True)
class Wanted:
    """What to read from a file."""

    form: Form | None = None  # From the labeling config. Without it, questions and options are those in the file.
    questions: tuple[str, ...] = ()  # Controls or columns. Without them, all that can be told from the file.
    features: tuple[str, ...] = ()  # Fields that annotators saw, beside those that `form` shows
    annotators: tuple[str, ...] = ()  # The columns of a table that has one per annotator
    predictions: bool = False  # Whether other models' predictions are evidence
    ground_truth: bool = False  # Whether annotations that are flagged as ground truth are gold
    whole_data: bool = False  # Whether to keep all task data, to write it out again

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return (*(self.form.keys if self.form else ()), *self.features)


@dataclass
class Collected:
    path: Path
    wanted: Wanted
    tasks: dict[str, Data] = field(default_factory=dict)
    whole_data: dict[str, Data] = field(default_factory=dict)
    fields: dict[str, None] = field(default_factory=dict)  # Every key of task data, in order
    annotations: list[tuple[Moment, str, str, int]] = field(default_factory=list)  # ..., task, annotator, choice
    gold: list[tuple[Moment, str, int]] = field(default_factory=list)
    predictions: list[tuple[str, str, int]] = field(default_factory=list)
    choices: dict[Choice, int] = field(default_factory=dict)  # Each distinct one is held once.
    controls: dict[str, tuple[Kind, str]] = field(default_factory=dict)  # The kind and to_name of each question
    unsupported: dict[str, str] = field(default_factory=dict)  # The type of every other control
    is_typed_by_hand: bool = False  # So one option may be spelled in several ways
    counts: Counter[str] = field(default_factory=Counter)  # skips, predictions
    notices: list[str] = field(default_factory=list)

    def lacks(self, task: str) -> bool:
        """Whether another row may yet tell something about this task."""
        return bool(task) and (task not in self.tasks or len(self.tasks[task]) < len(self.wanted.keys))

    def add_task(self, task: str, data: Mapping[str, Any]) -> None:
        if not self.lacks(task):
            return
        self.fields.update(dict.fromkeys(data))
        self._check_room(len(self.tasks), "tasks")
        kept = {key: _shortened(data[key]) for key in self.wanted.keys if data.get(key) not in (None, "")}
        self.tasks[task] = kept | dict(self.tasks.get(task, {}))  # A table may describe a task on one row only.
        if self.wanted.whole_data:
            self.whole_data.setdefault(task, data)

    def add_annotation(self, task: str, annotator: str, picks: Picks, moment: Moment = (0.0, 0)) -> None:
        self._check_room(len(self.annotations), "votes")
        self.annotations.append((moment, task, annotator or UNKNOWN, self.code(picks)))

    def code(self, picks: Picks) -> int:
        return self.choices.setdefault(tuple(sorted(picks.items())), len(self.choices))

    def _check_room(self, count: int, noun: str) -> None:
        if count >= MAX_VOTES:
            raise RelabelError(f"{self.path} has more {noun} than the limit of {MAX_VOTES:,}. Split it by task.")


def moment_of(annotation: Mapping[str, Any], annotation_id: str) -> Moment:
    """Old exports give times in seconds, and some give none. Then the id decides, and then the order in the file."""
    time = annotation.get("updated_at") or annotation.get("created_at")
    try:
        parsed = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time or 0, UTC)
        seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, TypeError, OverflowError, OSError):
        seconds = 0.0
    return seconds, int(annotation_id) if annotation_id.isdecimal() and len(annotation_id) < 20 else 0


def _shortened(value: Any, depth: int = 0) -> Any:
    if depth > 50:  # No config reaches this far into a task, and Python's stack ends.
        return None
    if isinstance(value, list):
        return [_shortened(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _shortened(item, depth + 1) for key, item in value.items()}
    return value[:MAX_SHOWN_CHARACTERS] if isinstance(value, str) else value
