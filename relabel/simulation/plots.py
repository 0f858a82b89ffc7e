"""Line plots of experiments. They draw on their own figures, so they need no display and leave pyplot alone."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

PANEL_INCHES = (3.6, 3.0)
MAX_COLUMNS = 4
DPI = 100
# Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes tell lines apart once they repeat.
COLORS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7")
DASHES = ("-", "--", ":")


def plot_lines(runs: pd.DataFrame, x: str, ys: Sequence[str], line: str, path: Path, panel: str | None = None) -> None:
    """A panel for each of `ys` and each value of the column `panel`, with a line for each value of the column `line`.

    Rows that share an x, one for each seed, are drawn as their mean with a band of one standard error.
    """
    groups = [("", runs)] if panel is None else list(runs.groupby(panel, sort=False))
    panels = [(str(title), rows, y) for y in ys for title, rows in groups]
    n_columns = min(len(panels), MAX_COLUMNS)
    n_rows = -(-len(panels) // n_columns)
    width, height = PANEL_INCHES
    figure = Figure(figsize=(width * max(n_columns, 1.6), height * n_rows + 0.4), layout="constrained")
    names, handles = list(runs[line].unique()), {}
    for position, (title, rows, y) in enumerate(panels, start=1):
        axes = figure.add_subplot(n_rows, n_columns, position, xlabel=x, ylabel=y)
        axes.set_title(title, fontsize="medium")
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        for name, points in rows.dropna(subset=y).groupby(line, sort=False):
            turn, shade = divmod(names.index(name), len(COLORS))
            at = points.groupby(x)[y]
            mean, error = at.mean(), at.sem().fillna(0)
            (handles[name],) = axes.plot(mean.index, mean, DASHES[turn % len(DASHES)], color=COLORS[shade])
            axes.fill_between(mean.index, mean - error, mean + error, color=COLORS[shade], alpha=0.15, linewidth=0)
    labels = [str(name) for name in handles]
    figure.legend(handles.values(), labels, loc="outside upper center", ncols=max(3, 2 * n_columns), frameon=False)
    figure.savefig(path, dpi=DPI)
