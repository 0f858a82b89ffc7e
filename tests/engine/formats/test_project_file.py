import json
import tracemalloc
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relabel.errors import RelabelError
from relabel.formats import collected
from relabel.formats.collected import Wanted
from relabel.formats.project_file import read_project
from tests.engine.formats.samples import BEST, PET, annotation, any_json, form_of, item, seeded, task

VOTES = [(1, "a", "cat"), (1, "b", "dog"), (2, "a", "dog"), (2, "b", "dog"), (3, "b", "cat")]
TABLE = pd.DataFrame(VOTES, columns=["task", "worker", "label"])
ROW = {"annotation_id": 1, "annotator": 1, "id": 1}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "votes"

    def read(content, **wanted):
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return read_project(path, Wanted(**wanted))

    return read


def votes(project):
    return sorted((task, annotator, *answer.values()) for task, annotator, answer in project.ballots)


def said(project):
    return " ".join(project.notices)


@pytest.mark.parametrize("table", [TABLE, TABLE.pivot(index="task", columns="worker", values="label").reset_index()])
@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_csv(path),
        lambda table, path: table.to_csv(path, sep="\t", index=False),
        lambda table, path: table.to_json(path, orient="records", lines=True),
        lambda table, path: table.to_parquet(path),
        lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1, engine="openpyxl"),
    ],
    ids=["csv", "tsv", "jsonl", "parquet", "xlsx"],
)
def test_both_shapes_of_table_give_the_same_votes_in_every_format(table, save, tmp_path):
    save(table, tmp_path / "votes")
    assert votes(read_project(tmp_path / "votes")) == VOTES


def test_a_workbook_is_searched_for_its_one_sheet_of_votes(tmp_path):
    def save(*sheets):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            for number, sheet in enumerate(sheets):
                sheet.to_excel(book, sheet_name=f"s{number}", index=False)
        return tmp_path / "a.xlsx"

    assert votes(read_project(save(pd.DataFrame({"Read me": ["Hello"]}), TABLE))) == VOTES
    with pytest.raises(RelabelError, match="'s0' and 's1'"):
        read_project(save(TABLE, TABLE))


def test_a_column_named_performer_holds_the_annotators(read):
    assert votes(read("Task ID,performer,label\n1,a,cat\n")) == [(1, "a", "cat")]


@pytest.mark.parametrize("header", ["task,judge,label", "task,judge,verdict"])
def test_a_missing_column_is_named_with_those_that_are_there(read, header):
    with pytest.raises(RelabelError, match=r"no column 'worker'.*'judge'.*one row per vote"):
        read(f"{header}\n1,a,cat\n1,b,cat\n")


def test_with_a_row_per_vote_only_an_empty_cell_is_missing(read):
    project = read("task,worker,label\n1,a,NA\n1,b,None\n1,c,null\n1,z,\n2,z,\n")
    assert votes(project) == [(1, "a", "NA"), (1, "b", "None"), (1, "c", "null")]
    assert list(project.tasks) == [1, 2]


def test_a_grid_leaves_out_marks_for_gaps_and_columns_that_are_no_annotators(read):
    project = read("id,text,gold,a,b\n1,Purrs,cat,cat,N/A\n2,Barks,dog,dog,dog\n3,Mews,cat,-,cat\n")
    assert votes(project) == [(1, "a", "cat"), (2, "a", "dog"), (2, "b", "dog"), (3, "b", "cat")]
    assert "'N/A', '-' as no vote" in said(project)


def test_a_grid_without_a_task_column_goes_by_its_index_or_its_rows(read):
    assert list(read(",a,b\nt1,x,y\nt2,y,x\n").tasks) == ["t1", "t2"]
    assert list(read("a,b\nx,y\ny,x\n").tasks) == [2, 3]


def test_the_columns_of_a_grid_can_be_named(read):
    assert votes(read("task,a,b,c\n1,x,y,y\n", annotators=("a", "b"))) == [(1, "a", "x"), (1, "b", "y")]


def test_spellings_of_one_name_are_joined_and_reported(read):
    project = read("task,worker,label\n1,ann,Cat\n2,ann,cat\n3,Ann,cat.\n4,ann,cat\n4,x,1.0\n4,X,1\n")
    assert {vote[1:] for vote in votes(project)} == {("ann", "cat"), ("x", "1"), ("X", "1")}
    assert "'Cat' as 'cat'" in said(project)
    assert "'Ann' as 'ann'" in said(project)


def test_ids_keep_their_zeros(read):
    assert list(read("task,worker,label\n007,a,x\n7,a,x\n").tasks) == ["007", "7"]


def test_of_two_rows_by_one_annotator_the_later_counts(read):
    project = read("task,worker,label\n1,a,dog\n1,a,cat\n1,b,dog\n")
    assert votes(project) == [(1, "a", "cat"), (1, "b", "dog")]
    assert "1 annotation that the same annotator" in said(project)


def test_of_two_annotations_by_one_annotator_the_last_changed_counts(read):
    edited = annotation(1, "cat", id=1, updated_at="2026-02-01T00:00:00Z")
    assert votes(read([task(1, edited, annotation(1, "dog", id=2, updated_at="2026-01-31T23:00:00Z"))])) == [
        (1, 1, "cat")
    ]


def test_a_skip_is_no_vote_whatever_it_holds(read):
    skip = annotation(2, "neg", was_cancelled=True)
    project = read([task(1, annotation(1, "pos"), skip), task(2, skip)])
    assert (votes(project), list(project.tasks)) == ([(1, 1, "pos")], [1, 2])
    assert "2 skips" in said(project)


def test_empty_results_are_counted_and_are_an_error_if_there_is_nothing_else(read):
    project = read([task(1, annotation(1), annotation(2, "pos"))])
    assert votes(project) == [(1, 2, "pos")]
    assert "1 annotation that answered no question" in said(project)
    with pytest.raises(RelabelError, match=r"holds no votes.*answered no question"):
        read([task(1, annotation(1))])


def test_an_annotator_is_a_number_an_object_or_unknown(read):
    project = read([task(1, annotation(7, "a")), task(2, annotation({"id": 7}, "a")), task(3, annotation(None, "a"))])
    assert [annotator for _, annotator, _ in votes(project)] == ["7", "7", "(unknown)"]
    assert "1 annotation with no annotator" in said(project)


def test_predictions_are_evidence_only_on_request_and_never_votes(read):
    predictions = [41, {"model_version": "llm", "result": [item("pet", choices=["neg"])]}]
    export = [task(1, annotation(1, "pos"), annotation(2, "neg"), predictions=predictions)]
    assert read(export).evidence == []
    assert "--use-predictions" in said(read(export))
    assert read(export, predictions=True).evidence == [(1, "llm", {"pet": "neg"})]
    assert len(read(export, predictions=True).ballots) == 2


def test_the_ground_truth_flag_is_gold_only_on_request(read):
    export = [task(1, annotation(1, "cat", ground_truth=True), annotation(2, "dog"))]
    assert (read(export).gold, read(export, ground_truth=True).gold) == ({}, {1: {"pet": "cat"}})


def test_controls_are_never_pooled_and_a_wrong_name_lists_them(read):
    topic, mood = item("topic", choices=["x"]), item("sentiment", choices=["pos"])
    span = item("names", labels=["Person"], start=0, end=2)
    export = [task(1, annotation(1, topic, mood), annotation(2, mood, span, topic), annotation(3, topic, mood))]
    assert [answer for *_, answer in read(export).ballots] == [{"topic": "x", "sentiment": "pos"}] * 3
    assert "<labels> 'names'" in said(read(export))
    assert [answer for *_, answer in read(export, questions=("topic",)).ballots] == [{"topic": "x"}] * 3
    with pytest.raises(RelabelError, match="'topic', 'sentiment'"):
        read(export, questions=("mood",))


def test_the_order_of_several_choices_does_not_matter(read):
    export = [task(1, annotation(1, item("q", choices=["x", "y"])), annotation(2, item("q", choices=["y", "x"])))]
    assert votes(read(export)) == [(1, 1, ["x", "y"]), (1, 2, ["x", "y"])]


def test_an_old_export_has_completions_nested_results_and_no_outer_list(read):
    completions = [{"aggregated_completed_by": [5], "result": [[item("q", choices=["x"])]]}, {"skipped": True}]
    assert votes(read({"id": 1, "completions": completions})) == [(1, 5, "x")]


def test_an_enterprise_exports_history_and_drafts_are_no_votes(read):
    history = [annotation(9, "dog")]
    export = [task(1, annotation({"id": 4, "email": "a@example.com"}, "cat", history=history), drafts=history)]
    assert votes(read(export)) == [(1, 4, "cat")]


def test_a_flat_export_tells_answers_from_task_data_by_their_varying(read):
    rows = [ROW | {"id": t, "annotator": a, "pet": pet, "shop": f"s{t % 2}"} for t, a, pet in VOTES]
    project = read(pd.DataFrame(rows).to_csv(index=False))
    assert votes(project) == VOTES
    assert "'shop' for task data" in said(project)


def test_a_flat_export_that_leaves_it_open_asks(read):
    rows = [ROW | {"id": n, "pet": "xy"[n % 2], "shop": "ab"[n // 2]} for n in range(4)]
    content = pd.DataFrame(rows).to_csv(index=False)
    with pytest.raises(RelabelError, match=r"'pet', 'shop'.*--question"):
        read(content)
    assert len(read(content, questions=("pet",)).ballots) == 4


def test_a_config_brings_aliases_options_from_the_task_and_only_the_shown_fields(read):
    data = {"text": "Purrs", "replies": [{"value": "Yes", "alias": "y"}], "truth": "cat"}
    export = [task(1, annotation(1, "c", item("best", choices=["y"])), annotation(2, "fox"), data=data)]
    project = read(export, form=form_of(PET, BEST))
    assert votes(project) == [(1, 1, "cat", "Yes")]
    assert project.form.shown(project.tasks[1]) == {"text": "Purrs"}
    assert "an option that the config doesn't have" in said(project)
    assert read(export).tasks == {1: {}}


def test_features_are_task_data_and_never_the_answer(read):
    table = "task,worker,label,size\n1,a,x,\n1,b,x,2.5\n2,a,y,4\n"
    assert read(table, features=("size",)).tasks == {1: {"size": 2.5}, 2: {"size": 4}}
    with pytest.raises(RelabelError, match="answers can't be features"):
        read(table, features=("label",))


def test_free_text_and_too_many_votes_are_refused(read, monkeypatch):
    table = "task,worker,label\n" + "".join(f"1,w{n},text {n}\n" for n in range(1001))
    with pytest.raises(RelabelError, match="1,001 different answers"):
        read(table)
    monkeypatch.setattr(collected, "MAX_VOTES", 10)
    with pytest.raises(RelabelError, match="more votes than the limit"):
        read(table)


def test_memory_does_not_grow_with_the_texts(tmp_path):
    export = [task(n, annotation(1, "cat"), data={"text": f"{n} " + "meow " * 30_000}) for n in range(400)]
    (tmp_path / "a.json").write_text(json.dumps(export))
    tracemalloc.start()
    project = read_project(tmp_path / "a.json", Wanted(form_of(PET)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(project.ballots) == 400
    assert peak < (tmp_path / "a.json").stat().st_size / 2


FIELDS = ["id", "data", "annotations", "predictions", "task", "worker", "label", "annotator", "annotation_id"]
wrapped = any_json | st.builds(lambda value: [annotation(value, item("q", choices=value), updated_at=value)], any_json)


@seeded
@given(st.lists(st.dictionaries(st.sampled_from(FIELDS), wrapped), max_size=3) | st.text('task,wor label\n"1;'))
def test_any_content_gives_votes_on_known_tasks_or_a_message(read, content):
    with suppress(RelabelError):
        project = read(content, predictions=True)
        assert project.ballots
        assert all(task in project.tasks and answer for task, _, answer in project.ballots)
