"""Compare strategies with simulated annotators: a table, and a plot with the measurements behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from relabel.errors import RelabelError
from relabel.goal import check_cost_ratio
from relabel.simulation import compare, model_goal
from relabel.simulation.datasets import Dataset
from relabel.simulation.plots import plot_lines
from relabel.simulation.report import Table, Track, untracked
from relabel.simulation.teams import TeamPlan

VOTES_PER_TASK = 3  # The default budget for labels: what the usual fixed overlap costs
POOL_SHARE = 0.5  # The default budget for a model: this much of what single labeling needs for every task
AXES = {"labels": ("votes", "labels wrong (%)"), "model": ("cost", "test tasks wrong (%)")}


@dataclass(frozen=True)
class Simulation:
    goal: str = "labels"
    strategies: tuple[str, ...] = ()  # Empty for the goal's defaults
    teams: tuple[TeamPlan, ...] = (TeamPlan(),)
    max_tasks: int = 500
    budget: int | None = None  # In votes, for the whole project
    cost_ratio: float = 0.0
    seeds: int = 3
    points: int = 4  # Classifiers trained along the way, under the model goal

    def __post_init__(self) -> None:
        if self.goal not in AXES:
            raise RelabelError(f"There is no goal {self.goal!r}. Choose one of: {', '.join(AXES)}.")
        check_cost_ratio(self.cost_ratio)
        if self.cost_ratio and self.goal == "labels":
            raise RelabelError("A cost ratio only matters where tasks may stay unlabeled. Set the goal to model.")
        for name in self.names:  # A wrong name should fail now, not minutes in.
            if self.goal == "labels":
                compare.make_player(name, None, 0)
            else:
                model_goal.votes_per_new_task(name)

    @property
    def names(self) -> tuple[str, ...]:
        defaults = compare.DEFAULT_STRATEGIES if self.goal == "labels" else model_goal.DEFAULT_STRATEGIES
        return tuple(dict.fromkeys(self.strategies)) or defaults


def simulate(data: Dataset, simulation: Simulation, output: Path, track: Track = untracked) -> Table:
    """Run every strategy with every team and seed. Writes simulation.csv and simulation.png in `output`."""
    x, y = AXES[simulation.goal]
    jobs = list(product(simulation.teams, range(simulation.seeds), simulation.names))
    runs = pd.DataFrame(
        {"annotators": f"{team.model}, simulated", "strategy": name, "seed": seed, x: spent, y: wrong}
        for team, seed, name in track(jobs, "simulating")
        for spent, wrong in _run(data, simulation, team, name, seed)
    )
    runs.to_csv(output / "simulation.csv", index=False)
    plot_lines(runs, x, [y], "strategy", output / "simulation.png", panel="annotators")
    budget = runs[x].max()
    last = runs[runs[x] == budget].groupby(["annotators", "strategy"], sort=False)[y]
    numbers = pd.DataFrame({y: last.mean(), "standard error": last.sem()})
    return Table(
        f"At a budget of {budget:,.0f}, over {simulation.seeds} seed{'s' * (simulation.seeds > 1)}", numbers, 1
    )


def _run(data: Dataset, simulation: Simulation, team: TeamPlan, name: str, seed: int) -> Iterator[tuple[float, float]]:
    rng = np.random.default_rng(seed).spawn(1)[0]  # Apart from the stream that the strategies draw from
    if simulation.goal == "labels":
        tasks = data.select(rng.permutation(len(data))[: simulation.max_tasks])
        most = team.votes_on_offer * len(tasks)
        budget = simulation.budget or min(VOTES_PER_TASK * len(tasks), most)
        if not len(tasks) <= budget <= most:
            raise RelabelError(
                f"A budget of {budget:,} votes doesn't fit {len(tasks):,} tasks and {team.size} annotators. It counts "
                f"the votes of the whole project: give {len(tasks):,} (one on each task) to {most:,}."
            )
        return compare.wrong_labels(tasks, team.vote(tasks.truth, data.n_classes, rng), name, budget, seed)
    tasks, test = map(data.select, data.split(simulation.max_tasks, rng))
    total = simulation.budget or POOL_SHARE * len(tasks) * (1 + simulation.cost_ratio)
    budgets = [total * (point + 1) / simulation.points for point in range(simulation.points)]
    pool = team.vote(tasks.truth, data.n_classes, rng)
    return model_goal.classifier_errors(tasks, test, pool, name, budgets, simulation.cost_ratio, seed)
