"""Run the studies, and write each one's measurements and plots."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from relabel.errors import RelabelError
from relabel.simulation.papers.lab import DATA_SETS, Lab
from relabel.simulation.papers.strategy_graph import draw_strategy_graph
from relabel.simulation.papers.studies import STUDIES, Study
from relabel.simulation.plots import plot_lines
from relabel.simulation.report import Table, Track, untracked

STRATEGY_GRAPH = "strategy-graph"
NAMES = (*STUDIES, STRATEGY_GRAPH)
PRINTED_POINTS = 7  # Of a formula's curve; the CSV file has them all.
PAPER_AUC = pd.Series({"GRR": 0.770, "LU": 0.789, "NLU": 0.789, "MU": 0.809, "LMU": 0.823, "NLMU": 0.825})  # Table 2


def reproduce(lab: Lab, output: Path, only: Sequence[str] = (), track: Track = untracked) -> Iterator[Table]:
    """Yield each study's tables as it finishes. Its CSV file and plots go in the directory `output`."""
    if unknown := [name for name in only if name not in NAMES]:
        raise RelabelError(f"There is no study {unknown[0]!r}. Choose from: {', '.join(NAMES)}.")
    studies = {name: study for name, study in STUDIES.items() if name in (only or NAMES)}
    for study in studies.values():  # A bad file should fail now, not minutes in.
        for data_set in study.data_sets:
            lab.load(data_set)
    for name, study in studies.items():
        jobs = [(data, seed) for data in study.data_sets or [""] for seed in range(1 if study.exact else lab.seeds)]
        runs = pd.DataFrame(
            row | {"seed": seed} for data, seed in track(jobs, name) for row in study.run(lab, data, seed)
        )
        runs.to_csv(output / f"{name}.csv", index=False)
        _plot(study, runs, output / name)
        yield from _tables(name, study, runs)
    if STRATEGY_GRAPH in (only or NAMES):
        shares = draw_strategy_graph(output / f"{STRATEGY_GRAPH}.png")
        shares.to_csv(output / f"{STRATEGY_GRAPH}.csv")
        yield Table("Labeling-Strategy Graph (Lam and Stork): share of beliefs where both take one task", shares)


def _plot(study: Study, runs: pd.DataFrame, stem: Path) -> None:
    if "case" not in runs or runs["case"].nunique() == 1:
        plot_lines(runs, study.x, study.ys, "strategy", stem.with_suffix(".png"))
        return
    for y in study.ys:
        suffix = "" if y == study.ys[0] else "-" + y.lower().replace(" ", "-")
        plot_lines(runs, study.x, [y], "strategy", stem.with_name(f"{stem.name}{suffix}.png"), panel="case")


def _tables(name: str, study: Study, runs: pd.DataFrame) -> Iterator[Table]:
    for y in study.ys:
        if study.exact:
            curves = runs.pivot_table(y, "strategy", study.x, sort=False)
            shown = curves.iloc[:, :: -(-curves.shape[1] // PRINTED_POINTS)]
            yield Table(f"{study.title}: {y}", shown.rename(columns="{:g}".format).rename_axis(study.x))
            continue
        cases = runs if "case" in runs else runs.assign(case="")
        means = cases.pivot_table(y, "case", "strategy", sort=False).rename_axis(None)
        if study.data_sets == DATA_SETS:
            means.loc["mean"] = means.mean()
            means.loc["standard error"] = runs.pivot_table(y, "seed", "strategy").sem()
        if (name, y) == ("table-2", "AUC"):
            means.loc["the paper's mean"] = PAPER_AUC
        yield Table(f"{study.title}: {y}, mean along the curve", means)
