"""What the templates of the dashboard and of the report can call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined

from relabel_backend import wording

if TYPE_CHECKING:
    from relabel_backend.manager.overview import Point

ACCURACY_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.25)
GRID_LINES = 5


@dataclass(frozen=True)
class Chart:
    """Positions are percent of the plot, from its top left, so that text keeps its size at any width."""

    points: list[tuple[float, float]]
    grid: list[tuple[float, float]]  # an accuracy, and its height
    target: float | None


def chart(history: Sequence["Point"], target: float | None) -> Chart:
    lowest = min(*(point.estimated_accuracy for point in history), target or 1.0, 0.98)
    step = next(step for step in ACCURACY_STEPS if step * GRID_LINES >= 1 - lowest)
    n_steps = math.ceil((1 - lowest) / step - 1e-9)
    first, last = history[0].spent, history[-1].spent

    def height(accuracy: float) -> float:
        return round(100 * (1 - accuracy) / (n_steps * step), 2)

    points = [(round(100 * (p.spent - first) / max(last - first, 1), 2), height(p.estimated_accuracy)) for p in history]
    grid = [(1 - n * step, height(1 - n * step)) for n in range(n_steps + 1)]
    return Chart(points, grid, target and height(target))


def set_up(environment: Environment) -> None:
    environment.autoescape = environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    words = wording.percent, wording.at_least, wording.money, wording.duration, wording.ago, wording.date
    environment.filters.update(
        {function.__name__: function for function in words}, number="{:,}".format, counted=wording.count
    )
    environment.globals["chart"] = chart
