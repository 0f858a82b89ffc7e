"""A table with one row per vote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from relabel.errors import RelabelError
from relabel.formats.tables import read_cells, with_numbers

# The names that each column is known by, the preferred one first.
NAMES = {
    "task": ("task", "task_id", "item", "item_id"),
    "worker": ("worker", "worker_id", "annotator", "annotator_id", "performer", "rater", "completed_by"),
    "label": ("label", "answer", "choice"),
}


@dataclass(frozen=True)
class VoteTable:
    votes: pd.DataFrame
    features: pd.DataFrame | None
    notices: list[str]


def read_votes(path: Path, question: str | None = None, features: Sequence[str] = ()) -> VoteTable:
    """`question` names the column of answers, and `features` the columns that describe the task."""
    names = NAMES | {"label": (question,)} if question else NAMES
    cells = read_cells(path, lambda row: all(_find(row, options) for options in names.values()))
    columns = [str(name) for name in cells.columns]

    def column(options: Sequence[str], remedy: str) -> str:
        if found := _find(columns, options):
            return found
        shown = ", ".join(map(repr, columns[:20]))
        raise RelabelError(f"{path} has no column {options[0]!r}. Its columns are {shown}. {remedy}")

    rename = "Give one row per vote, with columns named task, worker and label."
    task, worker = column(names["task"], rename), column(names["worker"], rename)
    label = column(names["label"], "Name the column that holds the answers with --question.")
    described_by = [column([name], "Correct the name in --features.") for name in features]
    if label in described_by:
        raise RelabelError(f"{label!r} holds the answers, so it can't be a feature. Leave it out of --features.")

    answered = cells[label].notna()
    if not answered.any():
        raise RelabelError(f"{path} holds no votes: nothing stands under {label!r}. Is that the column of answers?")
    for name in (task, worker):
        nameless = cells.index[answered & cells[name].isna()]
        if len(nameless):
            raise RelabelError(
                f"{path}, row {nameless[0]}, has an answer but no {name!r}. Fill it in, or remove the row."
            )

    cells = cells[cells[task].notna()]
    labels, notices = _one_spelling(cells[label])
    votes = pd.DataFrame({"task": _ids(cells[task]), "worker": _ids(cells[worker]), "label": labels})
    table = with_numbers(cells[described_by]).groupby(votes["task"].to_numpy()).first() if features else None
    return VoteTable(votes, table, notices)


def _find(columns: Sequence[str], options: Sequence[str]) -> str | None:
    by_key = {_key(name): name for name in reversed(columns)}
    return next((by_key[_key(option)] for option in options if _key(option) in by_key), None)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _ids(cells: "pd.Series[str]") -> "pd.Series[str] | pd.Series[int]":
    """Plain whole numbers become integers, so that they sort as numbers. Anything else, such as 007, stays as typed."""
    plain = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", cell) for cell in cells.dropna().unique())
    return cells.astype("int64") if plain and cells.notna().all() else cells


def _one_spelling(labels: "pd.Series[str]") -> tuple["pd.Series[str]", list[str]]:
    """Cat and cat are one class, as are 1 and 1.0. The commonest spelling stands for all."""
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest: dict[str, str] = {}
    spelling = {
        text: commonest.setdefault(re.sub(r"^(-?\d+)\.0+$", r"\1", text.casefold()), text) for text in counts.index
    }
    merged = [f"{text!r} as {common!r}" for text, common in spelling.items() if text != common]
    return labels.map(spelling), [f"Read {', '.join(merged[:10])}: they differ only in spelling."] if merged else []
