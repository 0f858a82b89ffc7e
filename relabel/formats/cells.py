"""What the cells and the column names of a table mean."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from relabel.formats.answers import as_name, choice_in
from relabel.formats.form import Kind, Pick, encodable

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # Not 007, which would lose its zeros, nor more than 64 bits


def find_column(columns: Iterable[str], names: Sequence[str]) -> str | None:
    """The first of `names` that is there, whatever its letter case and the marks between its words."""
    listed = list(columns)
    by_key = {_key(column): column for column in reversed(listed)}
    return next((name if name in listed else by_key[_key(name)] for name in names if _key(name) in by_key), None)


def listing(names: Iterable[Any], most: int = 30) -> str:
    shown = [repr(name)[:80] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def text_of(cell: Any) -> str:
    """Empty for an empty cell, a null and a NaN."""
    if isinstance(cell, str):
        return encodable(cell).strip()
    return "" if cell != cell else as_name(cell).strip()


def task_in(cell: Any) -> str:
    """A task's id. Unlike a name it keeps its case, since generated ids may differ in nothing else."""
    text = text_of(cell)
    return text if text.isascii() else unicodedata.normalize("NFKC" if text.isdecimal() else "NFC", text)


def unpacked(cell: Any) -> Any:
    """A list or an object, from the JSON text that stands for it in a CSV file. Anything else stays as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def choice_in_cell(cell: Any) -> tuple[Kind, tuple[Pick, ...]] | None:
    """A cell holds an option, a list of them, or the values of a Label Studio result. None for regions and the like."""
    value = unpacked(cell)
    if isinstance(value, str):  # Nearly every cell, and worth the short way in a file of millions
        return Kind.CHOICES, ((text,),) if (text := text_of(value)) else ()
    entries = value if isinstance(value, list) else [value]
    if not any(isinstance(entry, dict) for entry in entries):
        picks = (tuple(map(text_of, entry if isinstance(entry, list) else [entry])) for entry in entries)
        return Kind.CHOICES, tuple(pick for pick in picks if any(pick))
    found = [chosen for entry in entries if (chosen := choice_in({"value": entry}))]
    return (found[0][0], tuple(pick for _, picks in found for pick in picks)) if found else None


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()
