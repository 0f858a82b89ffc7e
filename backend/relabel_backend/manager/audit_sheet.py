"""An audit as a spreadsheet, for an expert who doesn't use the dashboard."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from relabel.errors import RelabelError
from relabel.formats.answers import as_name
from relabel.formats.tables import read_table
from relabel.formats.writers import to_csv
from relabel_backend.manager.audits import Item
from relabel_backend.manager.exhibit import Prompt

SEVERAL = ";"  # between the options of one cell
NONE = "(none)"  # An empty cell is no answer, so this says that no option applies.


def write_sheet(items: list[Item]) -> bytes:
    rows = [
        {"task": item.exhibit.task}
        | {f"shown: {name}": text for name, text in item.exhibit.texts.items()}
        | {f"options: {q.name}": f"{SEVERAL} ".join(q.options + (NONE,) * q.multiple) for q in item.exhibit.questions}
        | {_column(q): None for q in item.exhibit.questions}
        for item in items
    ]
    return to_csv(pd.DataFrame(rows))


def read_sheet(path: Path, items: list[Item]) -> dict[int, dict[str, Any]]:
    """The answers by position in the audit. Rows may come in any order, and blank ones are passed over."""
    table = read_table(path).rename(columns=lambda name: _key(str(name)))
    for name in ("task", *map(_column, items[0].exhibit.questions)):
        if _key(name) not in table:
            raise RelabelError(f"{path} has no column {name!r}. Fill in the file from `relabel audit sheet`.")
    by_task = {str(item.exhibit.task): item for item in items}
    answers: dict[int, dict[str, Any]] = {}
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        item = by_task.get(as_name(row["task"]))
        if item is None:
            raise RelabelError(
                f"{path} has task {as_name(row['task'])!r}, and the open audit doesn't. Use its own sheet."
            )
        cells = ((q, as_name(row[_key(_column(q))])) for q in item.exhibit.questions)
        answer = {question.name: _options(question, cell) for question, cell in cells if cell}
        if answer and answers.setdefault(item.position, answer) != answer:
            raise RelabelError(f"{path} has two different answers for task {item.exhibit.task}. Remove one row.")
    return answers


def _column(question: Prompt) -> str:
    return f"answer: {question.name}"


def _key(text: str) -> str:
    return re.sub(r"\s+", "", text).casefold()


def _options(question: Prompt, cell: str) -> list[str]:
    """In any letter case, and also with the apostrophe that keeps a spreadsheet from running them."""
    known = {_key(option): option for option in question.options}
    typed = [cell] if cell in question.options or not question.multiple else cell.split(SEVERAL)
    return [t if t in question.options else known.get(_key(t).lstrip("'"), t) for t in typed if _key(t) != NONE]
