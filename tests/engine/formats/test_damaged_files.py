"""Good files of every format with random damage: each gives votes, or a message."""

import json
import random
from contextlib import suppress

import pandas as pd
import pytest

from relabel.errors import RelabelError
from relabel.formats.collected import Wanted
from relabel.formats.config import parse_form
from relabel.formats.project_file import read_project
from tests.engine.formats.samples import BEST, BREED, COLOURS, PET, STARS, annotation, config, item, task

ROUNDS = 200
TABLE = pd.DataFrame({"task": [1, 1, 2, 2], "worker": list("abab"), "label": ["cat", "dog", "dog", 'a "b", c']})
EXPORT = [task(n, annotation(1, "cat", item("stars", rating=3)), annotation(2, "dog")) for n in (1, 2)]
ROWS = [{"id": n, "annotation_id": n, "annotator": 1, "pet": '{"choices": ["cat", "dog"]}'} for n in (1, 2)]
SAVERS = {
    "csv": lambda path: TABLE.to_csv(path, index=False),
    "utf16.csv": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16"),
    "studio.csv": lambda path: pd.DataFrame(ROWS).to_csv(path, index=False),
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "json": lambda path: path.write_text(json.dumps(EXPORT)),
    "min.json": lambda path: path.write_text(json.dumps(ROWS)),
    "parquet": TABLE.to_parquet,
    "xlsx": TABLE.to_excel,
    "csv.gz": lambda path: TABLE.to_csv(path, compression={"method": "gzip", "mtime": 0}),
}
PIECES = [b"", b'"', b",", b"\n", b"\r", b"\0", b"[", b"{", b"}", b"<", b"&", b"\\", b"\xff", b"null", b"-1", b"1e999"]


def damaged(content, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        piece = rng.choice([rng.choice(PIECES), rng.randbytes(1), content[other : other + 12]])
        content = content[:at] + piece + content[at + rng.choice([0, len(piece), len(piece), 5, 5000]) :]
    return content


@pytest.mark.parametrize("name", SAVERS)
def test_a_damaged_file_gives_votes_or_a_message(tmp_path, name):
    SAVERS[name](path := tmp_path / f"votes.{name}")
    content = path.read_bytes()
    assert read_project(path, Wanted()).ballots
    for seed in range(ROUNDS):
        path.write_bytes(damaged(content, seed))
        with suppress(RelabelError):
            project = read_project(path, Wanted())
            assert all(task in project.tasks and answer for task, _, answer in project.ballots)


def test_a_damaged_config_gives_questions_or_a_message():
    content = config(PET, COLOURS, STARS, BREED, BEST).encode()
    for seed in range(10 * ROUNDS):
        with suppress(RelabelError):
            assert parse_form(damaged(content, seed).decode(errors="replace")).questions
