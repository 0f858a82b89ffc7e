import csv
import io
import json

import pandas as pd
import pytest

from relabel.formats.export import export_of
from relabel.formats.writers import WRITERS, to_csv
from relabel.questions import aggregate_form
from tests.engine.formats.samples import BREED, COLOURS, PET, STARS, form_of

TASKS = {n: {"text": f"=text {n}"} for n in (1, 2, 3, 4)}
PETS = {1: ["cat"] * 9, 2: ["cat", "cat", "dog"], 3: ["cat", "dog"]}
BALLOTS = [(task, who, {"pet": pet}) for task, pets in PETS.items() for who, pet in enumerate(pets)]


def written(kind, form=None, ballots=BALLOTS, method="soft", tasks=TASKS):
    form = form or form_of(PET)
    return WRITERS[kind].write(export_of(form, tasks, aggregate_form(form, tasks, ballots, method=method)))


def test_the_csv_of_one_question():
    assert written("csv").decode().splitlines() == [
        "task,label,confidence,n_labels,state,p_cat,p_dog",
        "1,cat,1.0,9,settled,1.0,0.0",
        "2,cat,0.666667,3,unsettled,0.666667,0.333333",
        "3,cat,0.5,2,tied,0.5,0.5",
        "4,,,0,unlabeled,0.5,0.5",
    ]


def test_every_table_format_holds_the_same_rows():
    form = form_of(PET, COLOURS, STARS, BREED)
    ballots = [(1, "a", {"pet": "cat", "colours": ["black", "red"], "stars": "4"})]
    rows = json.loads(written("json", form, ballots))
    assert (rows[0]["colours.label"], rows[0]["stars.label"], rows[0]["breed.state"]) == (
        ["black", "red"],
        4,
        "not asked",
    )
    assert [json.loads(line) for line in written("jsonl", form, ballots).splitlines()] == rows
    assert json.loads(pd.read_parquet(io.BytesIO(written("parquet", form, ballots))).to_json(orient="records")) == rows


def test_multiplied_examples_weigh_each_label_by_its_share():
    table = pd.read_csv(io.BytesIO(written("examples")))
    assert table[["task", "label", "weight"]].round(2).to_numpy().tolist() == [
        [1, "cat", 1.0],
        [2, "cat", 0.67],
        [2, "dog", 0.33],
        [3, "cat", 0.5],
        [3, "dog", 0.5],
    ]
    assert table["text"][0] == "'=text 1"


def test_only_a_settled_label_becomes_an_annotation():
    tasks = json.loads(written("label-studio"))
    assert [sorted(task.keys() - {"data"}) for task in tasks] == [["annotations"], ["predictions"], ["predictions"], []]
    assert tasks[0]["annotations"][0]["result"][0]["value"] == {"choices": ["c"]}


@pytest.mark.parametrize(
    ("cell", "saved"),
    [("=1+1", "'=1+1"), ("@a", "'@a"), ("-a", "'-a"), ("+1+1", "'+1+1"), ("-1", "-1"), (-1, "-1"), ("a\rb", "a\rb")],
)
def test_a_formula_stays_text_and_a_number_stays_a_number(cell, saved):
    content = to_csv(pd.DataFrame({cell: [cell]})).decode()
    assert list(csv.reader(io.StringIO(content, newline=""))) == [[saved], [saved]]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_project_without_tasks_or_votes_can_be_written(kind):
    assert written(kind, ballots=[], method="auto")
    assert written(kind, ballots=[], method="auto", tasks={}) or kind == "jsonl"
