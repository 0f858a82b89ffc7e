"""Tables as people and spreadsheets save them, read one row at a time."""

import csv
import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from relabel.errors import RelabelError
from relabel.formats.answers import as_name
from relabel.formats.json_records import json_records
from relabel.formats.text import BYTE_ORDER_MARK, MAX_RECORD_CHARACTERS, check_size, open_bytes, open_text, too_long

SEPARATORS = ",;\t|"
INDEX = "(no name)"  # A first column without a header, as pandas and R write their index
HEAD_ROWS = 50  # The header is looked for among this many rows.
HEAD_CHARACTERS = 1 << 18
BINARY_SHARE = 0.02  # Of NUL characters. Exports of fixed width leave a few in text.
PARQUET_BATCH_ROWS = 1024

Row = list[str]
IsHeader = Callable[[Row], bool]
Record = tuple[int, dict[str, Any]]  # The number of a row or line, and its cells by column


def read_table(path: Path | str) -> pd.DataFrame:
    """A table in which columns of numbers are numbers, and an empty cell is missing."""
    cells = pd.DataFrame([cells for _, cells in records(Path(path))], dtype=object)
    return with_numbers(cells.drop(columns=INDEX, errors="ignore"))


def with_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells.copy()
    for name in list(table.columns):
        with suppress(ValueError, TypeError, OverflowError):
            table[name] = pd.to_numeric(table[name])
    return table


def records(path: Path, is_header: IsHeader = lambda _: False) -> Iterator[Record]:
    """Of CSV, TSV, xlsx, Parquet, JSON or JSON Lines, told by content. Cells of the first three are text or None.

    The header is the first row that `is_header` accepts, and failing that the first that fills the table's width.
    """
    with open_bytes(path) as file:
        signature = file.read(4)
    if signature == b"PAR1":
        return _parquet(path)
    if signature == b"PK\x03\x04":
        return _xlsx(path, is_header)
    with open_text(path) as text:
        head = text.read(HEAD_CHARACTERS)
    if not head.strip():
        raise RelabelError(f"{path} is empty. Give a Label Studio export, or a table with a header and rows.")
    if head.count("\0") > BINARY_SHARE * len(head):
        raise RelabelError(f"{path} is not a text table. Save it as CSV (UTF-8), xlsx, Parquet or JSON.")
    is_json = head.lstrip().startswith(("[", "{")) and head.lstrip("[{ \t\r\n").startswith(('"', "]", "}"))
    return json_records(path) if is_json or path.suffix.lower() in (".json", ".jsonl") else _csv(path, head, is_header)


def _csv(path: Path, head: str, is_header: IsHeader) -> Iterator[Record]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    heads = {s: list(map(_trimmed, islice(_reader(io.StringIO(head, newline=""), s), HEAD_ROWS))) for s in SEPARATORS}

    def fit(separator: str) -> tuple[bool, int]:
        widths = Counter(len(row) for row in heads[separator] if len(row) > 1)
        return any(map(is_header, heads[separator])), max(widths.values(), default=0)

    def lines(text: io.TextIOWrapper) -> Iterator[str]:
        n_read = 0
        for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise too_long(path, number)
            n_read += len(line)
            check_size(path, n_read)
            yield line

    separator, number = max(SEPARATORS, key=fit), 0

    def rows(text: io.TextIOWrapper) -> Iterator[Row]:
        nonlocal number
        for row in _reader(lines(text), separator, strict=True):
            number += 1
            yield _trimmed(row)

    with open_text(path) as text:
        try:
            yield from _under_header(path, rows(text), is_header, f"Put quotes around any value with {separator!r}.")
        except csv.Error as error:
            raise RelabelError(
                f"{path}, row {number + 1:,}, is not readable: {error}. Close its quotes, or save it again as CSV."
            ) from None


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _xlsx(path: Path, is_header: IsHeader) -> Iterator[Record]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
        return (_trimmed(map(as_name, row)) for row in sheet.iter_rows(values_only=True))

    with open_bytes(path) as file:
        try:
            check_size(path, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which aren't read
                sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            heads = {sheet: list(islice(rows(sheet), HEAD_ROWS)) for sheet in sheets if sheet.sheet_state == "visible"}
            filled = [sheet for sheet, head in heads.items() if any(head)]
            tables = [sheet for sheet in filled if any(map(is_header, heads[sheet]))] or filled[:1]
            if len(tables) > 1:
                names = " and ".join(repr(sheet.title) for sheet in tables)
                raise RelabelError(f"{path} has tables on the sheets {names}. Save the one with the votes by itself.")
            for sheet in tables:
                yield from _under_header(path, rows(sheet), is_header, "Give every column a name.")
        except RelabelError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
            raise RelabelError(f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV.") from None


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    with open_bytes(path) as file:
        try:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(PARQUET_BATCH_ROWS, use_threads=False)
            yield from enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1)
        except pyarrow.ArrowException as error:
            raise RelabelError(f"{path} is not a readable Parquet file ({error}). Write it again.") from None


def _under_header(path: Path, rows: Iterator[Row], is_header: IsHeader, remedy: str) -> Iterator[Record]:
    head = list(islice(rows, HEAD_ROWS))
    widths = Counter(len(row) for row in head if len(row) > 1)
    usual = max(widths, key=widths.__getitem__, default=1)
    recognized = (position for position, row in enumerate(head) if is_header(row))
    at = next(chain(recognized, (position for position, row in enumerate(head) if len(row) >= usual)), None)
    if at is None:
        raise RelabelError(f"{path} has no header in its first {HEAD_ROWS} rows. Put the names of the columns on top.")
    header = head[at]
    if not header[0] and any(row[:1] not in ([], [""]) for row in head[at + 1 :]):
        header = [INDEX, *header[1:]]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise RelabelError(f"{path} has two columns named {repeated[0]!r}. Rename or remove one.")
    for number, row in enumerate(chain(head[at + 1 :], rows), at + 2):
        if len(row) > len(header):
            raise RelabelError(f"{path}, row {number:,}, has {len(row)} cells and the header {len(header)}. {remedy}")
        if row and row != head[at]:  # Files that were joined repeat their header.
            row += [""] * (len(header) - len(row))
            yield number, {name: cell or None for name, cell in zip(header, row, strict=True) if name}


def _trimmed(cells: Iterable[str]) -> Row:
    row = [cell.strip("\0" + BYTE_ORDER_MARK).strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
