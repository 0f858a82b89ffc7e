"""Tables as people and spreadsheets save them."""

import csv
import gzip
import io
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from bs4.dammit import UnicodeDammit

from relabel.errors import RelabelError

MAX_BYTES = 1 << 30
MAX_CELL_CHARACTERS = 10_000_000
SEPARATORS = ",;\t|"
HEAD_ROWS = 50  # The header is looked for among this many rows.

Row = list[str]


def read_table(path: Path | str) -> pd.DataFrame:
    """A table in which columns of numbers are numbers, and an empty cell is missing."""
    return with_numbers(read_cells(Path(path)))


def read_cells(path: Path, is_header: Callable[[Row], bool] | None = None) -> pd.DataFrame:
    """Every cell as trimmed text, or missing if it is empty. Rows are indexed by their number in the file.

    The header is the first row that `is_header` accepts, and failing that the first that fills the table's width.
    """
    text = _read_text(path)
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        separator, header_at = _find_header(text, is_header)
        rows = _rows(text, separator, strict=True)
        header = _trimmed(next(islice(rows, header_at, None)))
        body = {n: row for n, cells in enumerate(rows, header_at + 2) if (row := _trimmed(cells)) and row != header}
    except csv.Error as error:
        raise RelabelError(f"{path} is not a readable table: {error}. Check its quotes, or save it as CSV.") from None
    for number, row in body.items():
        if len(row) > len(header):
            raise RelabelError(
                f"{path}, row {number}, has {len(row)} cells and the header has {len(header)}. "
                f"Put quotes around any value that contains {separator!r}."
            )
        row += [""] * (len(header) - len(row))
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise RelabelError(f"{path} has two columns named {repeated[0]!r}. Rename or remove one.")
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=object)
    return table.loc[:, table.columns != ""].pipe(lambda named: named.mask(named == ""))


def with_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells.reset_index(drop=True)
    for name in list(table.columns):
        numbers = pd.to_numeric(table[name], errors="coerce")
        if numbers.count() == table[name].count():
            table[name] = numbers
    return table


def _read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
    except (OSError, EOFError) as error:
        raise RelabelError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}. Check the path.") from None
    if max(len(data), path.stat().st_size) > MAX_BYTES:
        raise RelabelError(f"{path} is larger than the limit of 1 GB. Remove the columns that aren't needed.")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if not text or not text.strip():
        raise RelabelError(f"{path} is empty. Give a table with a header and at least one row.")
    if "\0" in text or text.lstrip().startswith(("[{", "[\n", "[\r", '{"', "{\n", "{\r")):
        raise RelabelError(f"{path} is not a text table. Save it as CSV (UTF-8).")
    return text


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[Row]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _trimmed(cells: Row) -> Row:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _find_header(text: str, is_header: Callable[[Row], bool] | None) -> tuple[str, int]:
    """The separator, and the position of the header among the rows."""
    heads = {
        separator: [_trimmed(row) for row in islice(_rows(text, separator), HEAD_ROWS)] for separator in SEPARATORS
    }
    for separator, head in heads.items():
        for position, row in enumerate(head):
            if is_header and is_header(row):
                return separator, position
    widths = {separator: Counter(len(row) for row in head if len(row) > 1) for separator, head in heads.items()}
    separator = max(SEPARATORS, key=lambda s: max(widths[s].values(), default=0))
    usual = max(widths[separator], key=widths[separator].__getitem__, default=0)
    return separator, next(n for n, row in enumerate(heads[separator]) if len(row) >= usual)
