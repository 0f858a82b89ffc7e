import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relabel.errors import RelabelError
from relabel.formats import json_records, text
from relabel.formats.tables import read_table, records
from tests.engine.formats.samples import any_json, seeded

CLEAN = "task,label\n1,négatif\n2,€ 5\n"
ROWS = [{"task": "1", "label": "négatif"}, {"task": "2", "label": "€ 5"}]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="votes.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [cells for _, cells in records(folder / name)]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_every_encoding_gives_the_same_text(read, encoding):
    assert read(CLEAN.encode(encoding)) == ROWS
    assert read(json.dumps(ROWS, ensure_ascii=False).encode(encoding), "votes.json") == ROWS


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",,\n") + ",,,\n",
        CLEAN.replace(",", " , "),
        "Votes of March\n\n" + CLEAN,
        CLEAN.replace("2,", "\ufefftask,label\n2,"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, saved):
    assert read(saved) == ROWS


def test_a_packed_file_is_unpacked(read):
    assert read(gzip.compress(CLEAN.encode()), "votes.csv.gz") == ROWS


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (" \n", "a.csv", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "a.csv", "row 3, has 3 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n', "a.csv", "row 3, .*quotes"),
        ("a,a\n1,2\n", "a.csv", "two columns named 'a'"),
        (bytes(100), "a.xls", "not a text table"),
        (b"PK\x03\x04 and no more", "a.xlsx", "not a readable workbook"),
        (b"PAR1 and no more", "a.parquet", "not a readable Parquet"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "Can't read"),
        ('[\n{"a": 1},\n{"a": }]', "a.json", "line 3, is not valid JSON"),
        ('[{"a": 1},', "a.json", "ends too soon"),
        ("[1, 2]", "a.json", "holds 1 where"),
        ('{"a":' * 100_000, "a.json", "nests too deeply"),
    ],
    ids=range(12),
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(read, content, name, cause):
    with pytest.raises(RelabelError, match=cause) as error:
        read(content, name)
    assert name in str(error.value)


def test_a_file_past_the_limit_is_refused_by_its_size(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(text.MAX_BYTES + 1)
    with pytest.raises(RelabelError, match="limit of 2 GB"):
        records(tmp_path / "big.json")


def test_a_packed_file_is_refused_once_it_unpacks_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(RelabelError, match="limit"):
        read(gzip.compress(b"a,b\n" + b"1,2\n" * 1000), "a.csv.gz")


def test_the_sample_that_tells_the_encoding_may_end_inside_a_character(read, monkeypatch):
    for size in (16, 18, 20):
        monkeypatch.setattr(text, "SAMPLE_BYTES", size)
        assert read("a,b\n1,猫猫猫猫猫猫猫猫\n") == [{"a": "1", "b": "猫猫猫猫猫猫猫猫"}]


def test_columns_of_numbers_are_numbers_and_na_is_text(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1.5,NA\n,b\n")
    pd.testing.assert_frame_equal(
        read_table(tmp_path / "a.csv"), pd.DataFrame({"x": [1.5, None], "y": ["NA", "b"]}), check_dtype=False
    )


cell = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), min_size=1).map(lambda s: f"<{s}>")


@seeded
@given(st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_in_a_cell_stays_as_it_is(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("a", "b", "c"), *rows])
    assert [tuple(cells.values()) for cells in read(file.getvalue())] == rows


@seeded
@given(st.lists(st.fixed_dictionaries({"id": any_json}), min_size=1, max_size=4), st.integers(1, 9), st.booleans())
def test_json_reads_the_same_wherever_its_chunks_end(read, objects, chunk, as_lines):
    content = "\n".join(map(json.dumps, objects)) if as_lines else json.dumps(objects, indent=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "CHUNK_CHARACTERS", chunk)
        assert json.dumps(read(content, "a.json")) == json.dumps(objects)
