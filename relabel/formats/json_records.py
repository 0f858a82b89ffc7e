"""The objects of a JSON list or of JSON Lines, one at a time, so that a file of any size fits in memory."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relabel.errors import RelabelError
from relabel.formats.text import MAX_RECORD_CHARACTERS, check_size, open_text, too_long

CHUNK_CHARACTERS = 1 << 20
LONGEST_TOKEN = 16  # An error this close to the end of a chunk may only be a word or an escape that is cut in two.
BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")


def json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the line on which it starts. An object that only wraps a list, as an API's reply does, is opened."""
    for line, value in _values(path):
        if not isinstance(value, dict):
            raise RelabelError(
                f"{path}, line {line:,}, holds {json.dumps(value)[:40]} where a task or a vote should be. "
                "Give a list of objects, or one object on each line."
            )
        wrapped = next((value[key] for key in ("tasks", "votes", "results", "data") if _is_list(value.get(key))), None)
        is_record = not value.keys().isdisjoint(("id", "task", "annotations", "completions"))
        for record in [value] if wrapped is None or is_record else wrapped:
            yield line, record


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False)
    buffer, at, line, n_read, in_list, ended = "", 0, 1, 0, False, False
    with open_text(path) as text:
        while True:
            gap = BETWEEN_RECORDS.match(buffer, at)
            start = gap.end() if gap else at
            line, at = line + buffer.count("\n", at, start), start
            if buffer.startswith("]" if in_list else "[", at):
                in_list, at = not in_list, at + 1
                continue
            try:
                value, end = decoder.raw_decode(buffer, at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(buffer) - LONGEST_TOKEN or error.msg.startswith("Unterminated string")
                if ended and at == len(buffer) and not in_list:
                    return
                if ended or not is_cut:
                    cause = "the file ends too soon" if at == len(buffer) else error.msg.removesuffix(" at")
                    raise _malformed(path, line + buffer.count("\n", at, error.pos), cause) from None
                if len(buffer) - at > MAX_RECORD_CHARACTERS:
                    raise too_long(path, line) from None
                more = text.read(max(CHUNK_CHARACTERS, len(buffer) - at))
                n_read += len(more)
                check_size(path, n_read)
                buffer, at, ended = buffer[at:] + more, 0, not more
            except (RecursionError, ValueError):
                raise _malformed(path, line, "it nests too deeply, or a number is too long") from None
            else:
                yield line, value
                line, at = line + buffer.count("\n", at, end), end


def _malformed(path: Path, line: int, cause: str) -> RelabelError:
    return RelabelError(f"{path}, line {line:,}, is not valid JSON: {cause}. Correct it there, or export it again.")
