"""Wrong labels at an equal budget: Relabel, cleanlab's ActiveLab, the paper's NLMU, and fixed overlap."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, crowd_sets, simulated_sets
from benchmarks.peers import active_lab, majority_with
from benchmarks.report import geometric_mean, options, show
from relabel.simulation.annotators import HARD_SHARE
from relabel.simulation.replay import Player, accuracy_curve, engine

BUDGETS = (2.0, 3.0)  # Labels per task
STEPS = np.linspace(1, max(BUDGETS), 11).round(1)
SMOOTHING = 0.2  # Points added to both sides of a ratio, so that a set with no wrong label doesn't decide the mean
OURS = "Relabel"
PLAYERS: dict[str, Callable[[Dataset, int], Player]] = {
    OURS: lambda dataset, seed: engine(dataset.features, seed=seed),
    "ActiveLab": active_lab,
    "NLMU": lambda dataset, seed: majority_with("nlmu", dataset.features, seed),
    "Fixed overlap": lambda dataset, seed: majority_with("grr"),
}


def percent_wrong(dataset: Dataset, player: Player, seed: int) -> list[float]:
    """At each of STEPS. A set that runs out of votes keeps its last figure."""
    curve = []
    for point in accuracy_curve(dataset.votes, dataset.truth, player, seed):
        curve.append(point)
        if point[0] >= STEPS[-1]:
            break
    spent, right = np.transpose(curve)
    return list(100 * (1 - np.interp(STEPS, spent, right)))


def runs(data: Path, votes: str, only: list[str], seeds: int, cache: Path | None) -> Iterator[dict[str, object]]:
    for seed in range(seeds):
        if votes == "real":
            datasets = [dataset for dataset in crowd_sets(data, only) if dataset.features is not None]
        else:
            datasets = list(simulated_sets(data, seed, HARD_SHARE if votes == "hard" else 0.0, only))
        for dataset in datasets:
            for name, make in PLAYERS.items():
                saved = None if cache is None else cache / name / f"{votes}-{dataset.name}-{seed}.json"
                if saved is not None and saved.exists():
                    wrong = json.loads(saved.read_text())
                else:
                    wrong = percent_wrong(dataset, make(dataset, seed), seed)
                    if saved is not None:
                        saved.parent.mkdir(parents=True, exist_ok=True)
                        saved.write_text(json.dumps(wrong))
                for step, value in zip(STEPS, wrong, strict=True):
                    yield {"Set": dataset.name, "player": name, "labels": step, "wrong": value}


def plot(results: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    styles = {
        OURS: (OURS, "#0072B2"),
        "ActiveLab": ("cleanlab ActiveLab", "#D55E00"),
        "NLMU": ("NLMU (the paper's best)", "#009E73"),
        "Fixed overlap": ("Fixed overlap", "#666666"),
    }
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Labels spent per task", ylabel="Wrong labels (%)")
    for name, (label, color) in styles.items():
        mean = results[results["player"] == name].groupby("labels")["wrong"].mean()
        axes.plot(mean.index, mean, color=color, linewidth=3 if name == OURS else 1.8)
        end = mean.index[-1], mean.iloc[-1]
        axes.annotate(f"{end[1]:.1f}%  {label}", end, (6, 0), textcoords="offset points", va="center", color=color)
    axes.set(xlim=(STEPS[0], STEPS[-1]), ylim=(0, None), xticks=np.arange(STEPS[0], STEPS[-1] + 0.1, 0.5))
    axes.set_title(f"Simulated annotators on real tasks, mean of {results['Set'].nunique()} data sets", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = options(__doc__, seeds=3)
    parser.add_argument("--votes", choices=("simulated", "hard", "real"), default="simulated")
    parser.add_argument("--cache", type=Path, help="keep each player's runs in a folder here; delete one to rerun it")
    parser.add_argument("--plot", type=Path, help="draw the simulated annotators' curves to this image")
    args = parser.parse_args()
    results = pd.DataFrame(runs(args.data, args.votes, args.only, args.seeds, args.cache))
    wrong = results[results["labels"].isin(BUDGETS)].pivot_table("wrong", "Set", ["player", "labels"], sort=False)
    table = pd.concat([wrong, wrong.mean().to_frame("mean").T]).rename_axis("Set")
    table.columns = wrong.columns.map("{0[0]}, {0[1]:g}".format)
    show("Percent of labels wrong at 2 and 3 labels per task", table)
    summary = {
        name: {
            "Times Relabel's wrong labels": geometric_mean((wrong[name] + SMOOTHING) / (wrong[OURS] + SMOOTHING)),
            "Relabel's mean lead, in points": np.mean((wrong[name] - wrong[OURS]).to_numpy()),
            "Its least lead": np.min((wrong[name] - wrong[OURS]).to_numpy()),
        }
        for name in PLAYERS
        if name != OURS
    }
    show("Over sets and budgets", pd.DataFrame(summary).rename_axis("Measure"), digits=2)
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
