import csv
import io
import json
import os
import subprocess
import sys

import pytest

from relabel.formats.writers import WRITERS
from relabel_backend.demo.people import SimulatedAnnotator, import_tasks
from tests.engine.formats.samples import BEST, BREED, COLOURS, PAIR, PET, STARS, annotation, config, item, task
from tests.harness import cli


@pytest.fixture
def table(tmp_path):
    def write(*tasks):
        """Each task as "t1: a=cat b=dog"."""
        votes = [(name[:-1], *vote.split("=")) for name, *rest in map(str.split, tasks) for vote in rest]
        (tmp_path / "votes.csv").write_text("\n".join(map(",".join, [("task", "worker", "label"), *votes])))
        return tmp_path / "votes.csv"

    return write


def rows(result):
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_integers_come_back_as_integers(table):
    file = table("10: 1=5 2=5 3=-1", "20: 1=-1 2=-1 3=-1", "100: 1=5 2=5 3=5")
    labels = json.loads(cli("aggregate", file, "--format", "json").stdout)
    assert [(row["task"], row["label"]) for row in labels] == [(10, 5), (20, -1), (100, 5)]


def test_labels_keep_their_characters_in_any_locale(tmp_path):
    names = ["猫", "négatif", "да"]
    (tmp_path / "a.json").write_text(json.dumps([task(n, annotation(1, name)) for n, name in enumerate(names)]))
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "relabel_backend", "aggregate", tmp_path / "a.json"]
    printed = subprocess.run(command, env=ascii_only, capture_output=True, check=True).stdout
    assert [row["label"] for row in csv.DictReader(io.StringIO(printed.decode()))] == names


@pytest.mark.parametrize("kind", WRITERS)
def test_half_an_emoji_and_odd_task_data_stop_nothing(tmp_path, kind):
    half, odd = "cut \ud83d", [None, 10**30, float("nan"), True, {"a": [1]}, "1e999"]
    export = [
        task(n, annotation(1, half if n % 2 else "b"), data={"text": f"{half} {n}", "odd": odd[n % 6], "big": 10**400})
        for n in range(24)
    ]
    (tmp_path / "a.json").write_text(json.dumps(export))
    result = cli("aggregate", tmp_path / "a.json", "--features", "text,odd,big", "--format", kind)
    assert result.exit_code == 0
    assert b"cut" in result.stdout_bytes


def test_a_tie_is_marked_and_falls_the_same_way_in_any_order(table):
    [first], [second] = (rows(cli("aggregate", table(votes))) for votes in ("t1: a=cat b=dog", "t1: b=dog a=cat"))
    assert first == second
    assert (first["label"], first["state"], first["p_cat"]) == ("cat", "tied", "0.5")


def test_a_declared_class_without_votes_has_a_column_and_no_task(table, tmp_path):
    (tmp_path / "c.xml").write_text(config(PET.replace("</Choices>", '<Choice value="bird"/></Choices>')))
    labels = rows(cli("aggregate", table("t1: a=cat b=cat z=", "t2: a=dog b=dog z="), "--config", tmp_path / "c.xml"))
    assert [row["label"] for row in labels] == ["cat", "dog"]
    assert sum(float(labels[0][f"p_{name}"]) for name in ("cat", "dog", "bird")) == pytest.approx(1, abs=1e-5)


def test_one_vote_is_not_certain_just_because_no_other_option_was_seen(table):
    assert rows(cli("aggregate", table("t1: a=ok")))[0]["state"] == "unsettled"


def test_agreement_beyond_chance_is_undefined_if_everyone_says_the_same(table):
    result = cli("next", table("t1: a=ok b=ok", "t2: a=ok b=ok"))
    assert "100%. Corrected for chance: undefined. Every vote is for the same class" in result.stderr


def test_the_one_vote_left_goes_to_the_disputed_task(table):
    result = cli("next", table("t1: a=cat b=cat c=cat", "t2: a=cat b=dog"), "--budget", 1)
    assert [(row["task"], row["reason"], row["labeled_by"]) for row in rows(result)] == [("t2", "doubtful", "a, b")]
    assert "% for dog" in rows(result)[0]["why"]
    assert "Agreement" in result.stderr


def test_next_puts_first_labels_first_and_keeps_to_the_limit(table):
    file = table("t1: a=cat b=dog", "t2: a=cat", "t3: a=")
    listed = rows(cli("next", file, "--budget", 9, "--max-labels", 2))
    assert [(row["task"], row["reason"]) for row in listed] == [("t3", "needs a first label"), ("t2", "doubtful")]


def test_replay_prints_one_sentence_and_draws_a_plot(table, tmp_path):
    file = table(*(f"t{n}: " + " ".join(f"{who}={n % 2}" for who in "abcd") for n in range(40)))
    result = cli("replay", file, "-o", tmp_path / "plot.png")
    assert result.stdout.startswith("Relabel would have spent 40 of these 160 votes, 75% fewer")
    assert result.stdout.count("\n") == 1
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("aggregate gone.csv", "Can't read gone.csv"),
        ("aggregate .", "Can't read"),
        ("aggregate votes.csv -o votes.csv", "would replace the votes"),
        ("aggregate votes.csv -o a.docx", ".parquet"),
        ("aggregate votes.csv -o no/a.csv", "no folder"),
        ("aggregate votes.csv -o old.csv --method best", "no method 'best'"),
        ("aggregate votes.csv -o old.csv --question mood", "no column 'mood'"),
        ("aggregate votes.csv -o old.csv --format label-studio", "--config"),
        ("aggregate votes.csv --config votes.csv", "not plain XML"),
        ("aggregate votes.csv --text-model any", "--features"),
        ("next votes.csv --budget 0", "budget can't be 0"),
        ("replay votes.csv", "several annotators"),
        ("replay votes.csv -o a.bmp", ".png"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(table, tmp_path, monkeypatch, arguments, cause):
    table("t1: a=cat b=dog")
    (tmp_path / "old.csv").write_text("earlier labels")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_loads_no_numerics():
    code = "import sys, relabel_backend.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_real_project_gives_the_same_labels_in_each_format_and_imports_again(lab, account, crew, tmp_path):
    xml = config(PET, COLOURS, STARS, BREED, BEST, PAIR, '<TextArea name="note" toName="t"/>')
    (tmp_path / "config.xml").write_text(xml)
    source, copy = lab.project(0, config=xml), lab.project(0, config=xml)

    def result(n):
        pet = ["dog", item("breed", taxonomy=[["h", "Beagle"]])] if n % 2 else ["c"]
        pair = item("pair", selected="left" if n % 2 else "right") | {"to_name": "pair"}
        rest = item("colours", choices=["red", "black"][: 1 + n % 2]), item("stars", rating=2 + n % 2)
        return [*pet, *rest, item("best", choices=[f"reply {n % 2}"]), pair]

    def labels_in(project, kind, *options):
        path = f"/api/projects/{project.id}/export?exportType={kind}&download_all_tasks=true"
        (tmp_path / "export").write_bytes(lab.client.stream(path).content)
        return cli("aggregate", tmp_path / "export", "--config", tmp_path / "config.xml", *options)

    people = [SimulatedAnnotator(lab.client.url, f"simulated-{n}@example.com", account.password).id for n in range(8)]
    data = {"text": 'He said "miaou",\ntwice', "other": "b", "replies": [{"value": "reply 0"}, {"value": "reply 1"}]}
    votes = [[annotation(who, *result(n + (n == 0 and who in people[:4]))) for who in people] for n in range(6)]
    import_tasks(lab.client, source.id, [{"data": data, "annotations": annotations} for annotations in [*votes, []]])

    from_json = labels_in(source, "JSON")
    assert "<TextArea> 'note'" in from_json.stderr
    assert rows(from_json)[1]["label"] == (
        "pet: dog; colours: black, red; stars: 3; breed: Hound / Beagle; best: reply 1; pair: left"
    )
    for kind in ("JSON_MIN", "CSV", "TSV"):
        assert rows(labels_in(source, kind)) == rows(from_json), kind

    import_tasks(
        lab.client,
        copy.id,
        json.loads(labels_in(source, "JSON", "--method", "soft", "--format", "label-studio").stdout),
    )
    imported = list(copy.remote().values())
    assert [(each.is_labeled, len(each.predictions)) for each in imported] == [(False, 1), *[(True, 0)] * 5, (False, 0)]
    assert [row["label"] for row in rows(labels_in(copy, "JSON"))[1:]] == [row["label"] for row in rows(from_json)[1:]]
