"""The Labeling-Strategy Graph: Lam and Stork, figure 4."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from relabel.assignment import labeling_strategy_graph
from relabel.simulation.plots import DPI

ERROR_RATES = (0.0, 0.1, 0.2, 0.3, 0.4)
LEGEND = {
    "1: both on task 1": "#D55E00",
    "2: both on task 2": "#0072B2",
    "3: annotator 1 on task 1, 2 on task 2": "#F2F2F2",
    "4: annotator 1 on task 2, 2 on task 1": "#B5B5B5",
}


def draw_strategy_graph(path: Path) -> pd.DataFrame:
    """Draw the graph, and return the share of each square in which both annotators should take the same task."""
    figure = Figure(figsize=(6.4, 7), layout="constrained")
    squares = figure.subplots(len(ERROR_RATES), len(ERROR_RATES), sharex=True, sharey=True)[::-1]
    together = np.zeros(squares.shape)
    colors = ListedColormap(list(LEGEND.values()))
    for (row, column), axes in np.ndenumerate(squares):
        error_1, error_2 = ERROR_RATES[column], ERROR_RATES[row]
        best = labeling_strategy_graph(error_1, error_2)
        together[row, column] = (best <= 2).mean()
        axes.imshow(best, colors, vmin=1, vmax=4, origin="lower", extent=(0, 1, 0, 1), interpolation="nearest")
        axes.set(xticks=[0, 1], yticks=[0, 1], xlabel=f"error 1 = {error_1}", ylabel=f"error 2 = {error_2}")
        axes.label_outer()
    figure.supxlabel("Within a square: belief about task 1", fontsize="medium")
    figure.supylabel("Within a square: belief about task 2", fontsize="medium")
    patches = [Patch(facecolor=color, edgecolor="black", label=label) for label, color in LEGEND.items()]
    figure.legend(handles=patches, loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=DPI)
    return pd.DataFrame(together, pd.Index(ERROR_RATES, name="error rates"), ERROR_RATES)
