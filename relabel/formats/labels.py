"""Labels out, as CSV or JSON."""

import csv
import io
import json
import re
from typing import Any

import pandas as pd

from relabel.result import Result

DECIMALS = 6
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def label_table(result: Result) -> pd.DataFrame:
    """One row per task. A task without a label has no confidence either."""
    columns = {
        "label": result.labels,
        "confidence": result.confidence.round(DECIMALS).where(result.labels.notna()),
        "n_labels": result.n_labels,
        "state": result.states,
    }
    proba = result.proba.round(DECIMALS).add_prefix("p_")
    return pd.concat([pd.DataFrame(columns), proba], axis=1).rename_axis("task").reset_index()


def to_csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    # With both characters in the line ending, the writer quotes a cell that holds either.
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(table.columns)
    writer.writerows(zip(*(map(_as_text, _cells(table[name])) for name in table), strict=True))
    return text.getvalue()


def to_json(table: pd.DataFrame) -> str:
    rows = (dict(zip(table, row, strict=True)) for row in zip(*(_cells(table[name]) for name in table), strict=True))
    return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]\n"


WRITERS = {"csv": to_csv, "json": to_json}


def _cells(column: "pd.Series[Any]") -> list[Any]:
    return column.astype(object).where(column.notna(), None).tolist()


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A number such as -1 needs none."""
    runs = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@\t\r" and not NUMBER.fullmatch(cell)
    return "'" + cell if runs else cell
