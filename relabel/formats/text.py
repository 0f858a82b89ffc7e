"""A file as a stream of text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from relabel.errors import RelabelError

MAX_BYTES = 2 << 30
MAX_RECORD_CHARACTERS = 50_000_000  # Of one task or row, which is all that is held of a file at a time
SAMPLE_BYTES = 1 << 22  # The encoding is that of the start of the file.
BYTE_ORDER_MARK = "\ufeff"


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Unpacks a .gz file as it goes. A failure to read, also one inside the block, becomes a RelabelError."""
    try:
        check_size(path, path.stat().st_size)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise RelabelError(f"Can't read {path}: {cause}. Check that it names a whole, saved file.") from None


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with open_bytes(path) as file:
        sample = file.read(SAMPLE_BYTES)
        end = len(sample)
        while len(sample) == SAMPLE_BYTES and end and sample[end - 1] > 127:  # Half a character would spoil it.
            end -= 2
        encoding = UnicodeDammit(sample[:end], user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"
        file.seek(0)
        with io.TextIOWrapper(file, encoding, newline="") as text:
            try:
                if text.read(1) != BYTE_ORDER_MARK:
                    text.seek(0)
                yield text
            except UnicodeDecodeError:
                raise RelabelError(
                    f"{path} starts as {encoding} text, but has other bytes before byte {file.tell():,}. "
                    "Save it again as UTF-8."
                ) from None


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise RelabelError(
            f"{path} is larger than the limit of {MAX_BYTES >> 30} GB. Split it, or leave out its texts."
        )


def too_long(path: Path, line: int) -> RelabelError:
    return RelabelError(
        f"{path}, line {line:,}, starts a record longer than the limit of {MAX_RECORD_CHARACTERS:,} characters. "
        "Close its quotes and brackets, or shorten it."
    )
