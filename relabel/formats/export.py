"""A project's labels as a table with one row per task."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from relabel.formats.cells import WHOLE_NUMBER
from relabel.formats.form import Data, Form, Kind, Question, Value, answer_text
from relabel.questions import NOT_ASKED, Key, Labels
from relabel.questions.outcome import Outcome

DECIMALS = 6
MAX_COLUMNS_FROM_TASKS = 100  # Where tasks bring their own options, each may be new, and columns for them are useless.


@dataclass(frozen=True, eq=False)
class Export:
    """What every writer takes: `WRITERS["csv"].write(export_of(form, tasks, aggregate_form(form, tasks, ballots)))`."""

    form: Form
    tasks: Mapping[Key, Data]
    labels: Labels
    table: pd.DataFrame

    def with_column(self, name: str, values: Mapping[Key, Any]) -> "Export":
        """One more column at the end of the table, from its value for each task."""
        cells = pd.Series([values.get(task) for task in self.labels.tasks], dtype=object)
        return replace(self, table=self.table.assign(**{name: cells}))


def export_of(form: Form, tasks: Mapping[Key, Data], labels: Labels) -> Export:
    """The table starts with task, label, confidence, n_labels and state, which cover all questions together.

    With one question, p_<option> follows. With several, each has NAME.label, NAME.confidence and so on.
    """
    columns: dict[str, Any] = {"task": pd.Series(labels.tasks, dtype=None if labels.tasks else object)}
    if len(form.questions) > 1:
        columns |= _summary([answer_text(label) if label else None for label in labels.label], labels)
    for question in form.questions:
        prefix = f"{question.name}." if len(form.questions) > 1 else ""
        columns |= {prefix + name: cells for name, cells in _columns(question, labels.questions[question.name]).items()}
    return Export(form, tasks, labels, pd.DataFrame(columns))


def typed(question: Question, value: Value | None) -> Any:
    """A rating leaves as a number, and so does what came as one."""
    is_number = question.numeric or question.kind == Kind.RATING
    return int(value) if is_number and isinstance(value, str) and WHOLE_NUMBER.fullmatch(value) else value


def _summary(label: list[Any], source: Labels | Outcome) -> dict[str, Any]:
    """A task without a label has no confidence either."""
    return {
        "label": pd.Series(label, dtype=object),
        "confidence": np.where([value is None for value in label], np.nan, source.confidence.round(DECIMALS)),
        "n_labels": source.n_votes,
        "state": source.state,
    }


def _columns(question: Question, outcome: Outcome) -> dict[str, Any]:
    columns = _summary([typed(question, value) for value in outcome.label], outcome)
    if question.source and len(outcome.options) > MAX_COLUMNS_FROM_TASKS:
        return columns
    proba = np.where((outcome.state == NOT_ASKED)[:, None], np.nan, outcome.proba.toarray().round(DECIMALS))
    return columns | {f"p_{option}": proba[:, column] for column, option in enumerate(outcome.options)}
