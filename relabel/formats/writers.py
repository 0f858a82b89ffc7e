"""Labels out, in every format. Each is a line in WRITERS: from an Export to a table, and from that to bytes."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relabel import states
from relabel.errors import RelabelError
from relabel.formats.answers import to_result
from relabel.formats.export import DECIMALS, Export, typed

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MODEL_VERSION = "relabel-unsettled"
ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Writer:
    title: str
    media_type: str
    suffix: str
    encode: Callable[[pd.DataFrame], bytes]
    tabulate: Callable[[Export], pd.DataFrame] = lambda export: export.table  # It has the column "task".

    def write(self, export: Export) -> bytes:
        return self.encode(self.tabulate(export))


def to_csv(table: pd.DataFrame) -> bytes:
    text = io.StringIO()
    # With both characters in the line ending, the writer quotes a cell that holds either.
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(_inert, table.columns))
    writer.writerows(map(_inert, row) for row in _rows(table))
    return _encoded(text.getvalue())


def to_json(table: pd.DataFrame) -> bytes:
    return _json_list(_records(table))


def to_json_lines(table: pd.DataFrame) -> bytes:
    return _encoded("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in _records(table)))


def to_parquet(table: pd.DataFrame) -> bytes:
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]) == "mixed-integer"]
    return table.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)  # A column has one type.


def examples_table(export: Export) -> pd.DataFrame:
    """A copy of each labeled task for each option that may be right, weighted by that chance, with what it shows.

    With the method "soft", these are the multiplied examples of Ipeirotis, Provost, Sheng and Wang (2010).
    """
    tables = []
    for name, outcome in export.labels.questions.items():
        cells = outcome.proba.tocoo()
        weight = cells.data.round(DECIMALS)
        kept = (weight > 0) & np.array([label is not None for label in outcome.label], dtype=bool)[cells.row]
        row, question = cells.row[kept], export.form.by_name[name]
        label = pd.Series([typed(question, outcome.options[column]) for column in cells.col[kept]], row, dtype=object)
        table = pd.DataFrame({"question": name, "label": label, "weight": weight[kept], "state": outcome.state[row]})
        tables.append(table if len(export.form.questions) > 1 else table.drop(columns="question"))
    examples = export.table[["task"]].join(pd.concat(tables), how="inner")
    shown = pd.DataFrame([export.form.shown(export.tasks[task]) for task in export.labels.tasks])
    shown = shown.rename(columns={name: f"data.{name}" for name in examples.columns})
    return examples.join(shown).sort_index(kind="stable")


def studio_table(export: Export) -> pd.DataFrame:
    return export.table[["task"]].assign(json=pd.Series(_studio_tasks(export), dtype=object))


def _studio_tasks(export: Export) -> Iterator[dict[str, Any]]:
    """A settled label is an annotation. Any other is a prediction, so that Label Studio leaves its task open."""
    if not all(question.to_name for question in export.form.questions):
        raise RelabelError("Label Studio's JSON names what each question is about. Give the config with --config.")
    labels = export.labels
    for key, label, confidence, state in zip(labels.tasks, labels.label, labels.confidence, labels.state, strict=True):
        data = export.tasks[key]
        task: dict[str, Any] = {"data": {**data, "relabel_task": key, "relabel_state": str(state)}}
        result, score = to_result(label or {}, export.form, data), round(float(confidence), DECIMALS)
        if state in (states.SETTLED, states.GOLD):
            task["annotations"] = [{"result": result, "ground_truth": bool(state == states.GOLD)}]
        elif label:
            task["predictions"] = [{"result": result, "score": score, "model_version": MODEL_VERSION}]
        yield task


WRITERS = {
    "csv": Writer("CSV", "text/csv", ".csv", to_csv),
    "json": Writer("JSON", "application/json", ".json", to_json),
    "jsonl": Writer("JSON Lines", "application/jsonl", ".jsonl", to_json_lines),
    "parquet": Writer("Parquet", "application/vnd.apache.parquet", ".parquet", to_parquet),
    "examples": Writer("Weighted examples", "text/csv", ".examples.csv", to_csv, examples_table),
    "label-studio": Writer(
        "Label Studio", "application/json", ".studio.json", lambda t: _json_list(t["json"]), studio_table
    ),
}
TABLE_WRITERS = {".csv": to_csv, ".json": to_json, ".jsonl": to_json_lines, ".parquet": to_parquet}  # For any table


def find_format(path: Path | None, name: str | None = None) -> str:
    """The key in WRITERS of the format that is named, or else of the one with the longest suffix that `path` has."""
    if name is not None and name not in WRITERS:
        raise RelabelError(f"There is no format {name!r}. Choose one of: {', '.join(WRITERS)}.")
    if name or path is None:
        return name or "csv"
    if fitting := [key for key, writer in WRITERS.items() if path.name.lower().endswith(writer.suffix)]:
        return max(fitting, key=lambda key: len(WRITERS[key].suffix))
    raise RelabelError(f"Can't tell the format of {path}. End its name in one of {', '.join(TABLE_WRITERS)}.")


def _rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(table), ROWS_AT_ONCE):
        columns = table.iloc[start : start + ROWS_AT_ONCE].items()
        yield from zip(*(cells.astype(object).where(cells.notna(), None).tolist() for _, cells in columns), strict=True)


def _records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    names = list(map(str, table.columns))
    return (dict(zip(names, row, strict=True)) for row in _rows(table))


def _json_list(records: Iterable[dict[str, Any]]) -> bytes:
    return _encoded(
        "[\n" + ",\n".join(json.dumps(record, ensure_ascii=False, default=str) for record in records) + "\n]\n"
    )


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair in task data leaves as the JSON escape that it came as."""
    return text.encode(errors="backslashreplace")


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A number such as -1 needs none."""
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False)
    runs = isinstance(cell, str) and len(cell) > 1 and cell.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(cell)
    return "'" + cell if runs else cell
