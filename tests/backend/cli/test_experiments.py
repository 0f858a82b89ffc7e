import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from relabel.errors import RelabelError
from relabel.simulation.papers import studies
from relabel.simulation.papers.lab import DATA_SETS
from relabel.simulation.papers.reproduce import NAMES
from relabel_backend.cli.experiments import reproduce, simulate


@pytest.fixture(autouse=True)
def in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, arguments):
    result = CliRunner().invoke(command, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write_table(path, label_column="label"):
    rng = np.random.default_rng(0)
    labels = rng.choice(["neg", "pos"], 150)
    columns = {"size": rng.normal(4.0 * (labels == "pos")), "color": rng.choice(["red", "blue"], 150)}
    pd.DataFrame({**columns, label_column: labels}).to_csv(path, index=False)


def test_simulate_needs_no_file_and_relabel_beats_fixed_overlap(tmp_path):
    output = run(simulate, "--data wine --seeds 1 --strategy auto --strategy grr:majority --budget 400")
    runs = pd.read_csv(tmp_path / "simulation/simulation.csv")
    wrong = runs[runs["votes"] == 400].set_index("strategy")["labels wrong (%)"]
    assert wrong["auto"] < wrong["grr:majority"] / 2
    assert f"{wrong['grr:majority']:.1f}" in output
    assert "simulated" in output
    assert (tmp_path / "simulation/simulation.png").read_bytes().startswith(b"\x89PNG")


def test_simulate_repeats_exactly_on_a_users_table(tmp_path):
    write_table(tmp_path / "mine.csv", "kind")
    options = "mine.csv --label-column kind --tasks 40 --budget 60 --seeds 2 --strategy lmu:soft"
    for directory in ("a", "b"):
        run(simulate, f"{options} --annotator-model hard --annotator-model guessers -o {directory}")
    first, second = (pd.read_csv(tmp_path / directory / "simulation.csv") for directory in "ab")
    assert first.equals(second)
    assert len(first.groupby(["annotators", "seed"])) == 4


def test_simulate_measures_a_classifier_under_the_model_goal(tmp_path):
    write_table(tmp_path / "mine.csv")
    options = "--goal model --cost-ratio 3 --accuracy 0.9 --seeds 1 --points 1"
    run(simulate, f"mine.csv {options} --strategy model --strategy grr-3")
    runs = pd.read_csv(tmp_path / "simulation/simulation.csv")
    assert runs["cost"].tolist() == [210, 210]
    assert (runs["test tasks wrong (%)"] < 25).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strategy best", "no strategy 'best'"),
        ("--strategy lu:median", "no method 'median'"),
        ("--goal model --strategy lu", "grr-K"),
        ("--annotator-model lazy", "mixed, equal"),
        ("--data iris", "generated, digits"),
        ("--budget 3", "give 500"),
        ("--cost-ratio 3", "goal to model"),
        ("mine.csv --data wine", "only one"),
        ("mine.csv --label-column kind", "no column 'kind'"),
        ("-o mine.csv/plots", "Can't create"),
    ],
)
def test_simulate_explains_bad_input(tmp_path, arguments, message):
    write_table(tmp_path / "mine.csv")
    with pytest.raises(RelabelError, match=message):
        run(simulate, arguments)


def test_reproduce_runs_every_study(tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "N_POINTS", 2)
    (tmp_path / "uci").mkdir()
    for name in DATA_SETS:
        write_table(tmp_path / "uci" / f"{name}.csv.gz")
    output = run(reproduce, ". --seeds 1 --pool 10 --votes-per-task 4")
    assert all((tmp_path / "papers" / f"{name}{suffix}").exists() for name in NAMES for suffix in (".csv", ".png"))
    assert len(pd.read_csv(tmp_path / "papers/table-2.csv").dropna().groupby(["case", "strategy"])) == 8 * 6
    assert "the paper's mean" in output


def test_reproduce_names_what_is_missing_before_it_starts(tmp_path):
    with pytest.raises(RelabelError, match=r"no mushroom\.csv"):
        run(reproduce, ".")
    assert not list((tmp_path / "papers").iterdir())
    with pytest.raises(RelabelError, match="no study 'table-3'"):
        run(reproduce, ". --only table-3")
    assert "0.648" in run(reproduce, ". --only majority")
