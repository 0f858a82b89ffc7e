"""The picture of a replay: how fast the labels become the final ones."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relabel.errors import RelabelError
from relabel.questions.replay import BY_PRIORITY, EVENLY, SAME_SHARE, Replay

SUFFIXES = (".png", ".svg", ".pdf")
LINES = {BY_PRIORITY: ("#0072B2", "-"), EVENLY: ("#555555", "--")}


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise RelabelError(f"Can't tell the format of the plot {path}. End its name in one of {', '.join(SUFFIXES)}.")


def plot_replay(replay: Replay, path: Path) -> bytes:
    """In the format that `path` names. Nothing is written."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Votes spent", ylabel="Tasks that have their final label")
    axes.set_title(f"{SAME_SHARE:.0%} of the final labels with {replay.spent:,} of {replay.n_votes:,} votes")
    for way, (color, dashes) in LINES.items():
        points = replay.curves[replay.curves["way"] == way]
        axes.plot(points["votes"], points["same"], dashes, color=color, marker=".", label=way)
    axes.axvline(replay.spent, color=LINES[BY_PRIORITY][0], linewidth=0.8, linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix.lower().lstrip("."), dpi=120)
    return picture.getvalue()
