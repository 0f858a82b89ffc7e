"""Commands that experiment with simulated annotators. They need no Label Studio."""

from collections.abc import Iterable, Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from relabel.simulation.report import Job, Table

COUNT = click.IntRange(min=1)
DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--label-column", default="label", help="The column of FILE that holds the true labels.")
@click.option("--data", help="In place of FILE: generated (the default), digits, breast-cancer or wine.")
@click.option("--goal", type=click.Choice(["labels", "model"]), default="labels", help="What to measure.")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    help="Repeat to compare. For labels: a strategy, or strategy:method; by default auto, nlmu:majority and "
    "grr:majority. For a model: model, single or grr-K.",
)
@click.option(
    "--annotator-model", "models", multiple=True, default=["mixed"], help="mixed, equal, guessers or hard. Repeatable."
)
@click.option("--annotators", type=COUNT, default=25, help="The size of the simulated team.")
@click.option("--accuracy", type=click.FloatRange(0, 1), help="Their mean accuracy.  [default: about 0.7]")
@click.option("--tasks", type=click.IntRange(min=10), default=500, help="Use at most this many rows as tasks.")
@click.option(
    "--budget", type=COUNT, help="Votes in all.  [default: 3 per task; for a model, the cost of half the tasks]"
)
@click.option("--cost-ratio", type=float, default=0.0, help="For a model: what a new task costs, in votes.")
@click.option("--points", type=COUNT, default=4, help="For a model: classifiers to train along the way.")
@click.option("--seeds", type=COUNT, default=3, help="Runs to average.")
@click.option("-o", "--output", type=DIRECTORY, default="simulation", help="Directory for the plot and the CSV file.")
def simulate(
    file: Path | None,
    label_column: str,
    data: str | None,
    goal: str,
    strategies: tuple[str, ...],
    models: tuple[str, ...],
    annotators: int,
    accuracy: float | None,
    tasks: int,
    budget: int | None,
    cost_ratio: float,
    points: int,
    seeds: int,
    output: Path,
) -> None:
    """Compare strategies with simulated annotators.

    FILE is a table with a row per task, its true label, and features in all other columns.
    """
    from relabel.errors import RelabelError
    from relabel.formats.tables import read_table
    from relabel.simulation import simulate as simulator
    from relabel.simulation.datasets import Dataset
    from relabel.simulation.teams import TeamPlan

    if file and data:
        raise RelabelError("Both FILE and --data name the tasks. Give only one.")
    teams = tuple(TeamPlan(model, annotators, accuracy) for model in dict.fromkeys(models))
    simulation = simulator.Simulation(goal, strategies, teams, tasks, budget, cost_ratio, seeds, points)
    dataset = Dataset.from_table(read_table(file), label_column) if file else Dataset.built_in(data or "generated")
    _show(simulator.simulate(dataset, simulation, _created(output), _track))
    click.echo(f"The plot and its numbers are in {output}")


@click.command(context_settings={"show_default": True})
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="STUDY", help="Run only this study, such as table-2. Repeatable.")
@click.option("--seeds", type=COUNT, default=10, help="Runs to average.")
@click.option("--pool", type=click.IntRange(min=10), default=600, help="Tasks for the selective strategies.")
@click.option("--votes-per-task", type=click.IntRange(min=3), default=21, help="Their budget.")
@click.option("-o", "--output", type=DIRECTORY, default="papers", help="Directory for the plots and the CSV files.")
def reproduce(data_dir: Path, only: tuple[str, ...], seeds: int, pool: int, votes_per_task: int, output: Path) -> None:
    """Rerun the experiments of the two papers behind Relabel.

    DATA_DIR holds the eight UCI tables of Ipeirotis et al. as NAME.csv or NAME.csv.gz, with the class in the column
    `label`.
    """
    from relabel.simulation.papers import reproduce as papers
    from relabel.simulation.papers.lab import Lab

    for table in papers.reproduce(Lab(data_dir, seeds, pool, votes_per_task), _created(output), only, _track):
        _show(table)
    click.echo(f"The plots and their numbers are in {output}")


def _created(directory: Path) -> Path:
    from relabel.errors import RelabelError

    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RelabelError(f"Can't create {directory}: {error.strerror}. Choose another with --output.") from error
    return directory


def _track(jobs: "Sequence[Job]", name: str, /) -> "Iterable[Job]":
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(jobs, name, console=console, transient=True, disable=not console.is_terminal)


def _show(table: "Table") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    numbers = table.numbers
    names = [str(name or "") for name in numbers.index.names]
    grid = Grid(*names, *(Column(str(name), justify="right") for name in numbers.columns), box=box.SIMPLE_HEAD)
    for labels, (_, values) in zip(numbers.index.to_frame().to_numpy(), numbers.iterrows(), strict=True):
        cells = ("" if isnan(value) else f"{value:.{table.decimals}f}" for value in values)
        grid.add_row(*map(str, labels), *cells)
    console = Console(highlight=False)
    console.print(table.title, style="bold")
    console.print(grid)
