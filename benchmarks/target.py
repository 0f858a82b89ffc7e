"""How far short of its target a project is when the policy stops it for having reached that target."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, crowd_sets
from benchmarks.project import Project
from benchmarks.report import options, show
from benchmarks.small_teams import simulated_features
from relabel.policy import MAX_BUDGET, Policy
from relabel.simulation.annotators import HARD_SHARE, Team
from relabel.simulation.replay import accuracy
from relabel.target import reached

TARGETS = (0.8, 0.9, 0.95, 0.98)
ALLOWED = 1.0  # Points short
MAX_REAL_TASKS = 10_000  # Larger sets take too long to play out a window at a time.
CAREFUL_SKILL = (0.9, 0.99)
# Tasks, annotators, classes, the separation of the features, and the range of skill where it isn't the usual one
PROJECTS = {
    "500 tasks, 2 classes": (500, 25, 2, None, None),
    "2,000 tasks, 4 classes": (2000, 25, 4, None, None),
    "500 tasks, 3 classes, careful team": (500, 8, 3, None, CAREFUL_SKILL),
    "300 tasks, 2 classes, features": (300, 8, 2, 2.0, None),
    "1,000 tasks, 2 classes, features": (1000, 12, 2, 2.0, None),
}


def stops(dataset: Dataset, seed: int) -> Iterator[dict[str, float]]:
    """One run serves every target, because a target changes nothing until it is reached."""
    project = Project.of(dataset.votes, np.random.default_rng(seed), dataset.features)
    project.policy = Policy(budget=MAX_BUDGET, target=max(TARGETS))
    waiting = list(TARGETS)
    for moment in project.play():
        tally = moment.tally
        while waiting and tally.labeled == tally.tasks:
            if not reached(waiting[0], tally.labeled, tally.confidence, tally.variance):
                break
            target = waiting.pop(0)
            short = 100 * (target - accuracy(moment.scores.proba, dataset.truth))
            yield {"target": target, "short": short, "labels": tally.votes / tally.tasks}
    for target in waiting:
        yield {"target": target, "short": np.nan, "labels": np.nan}


def simulated(seeds: int) -> pd.DataFrame:
    runs = []
    for (name, sizes), hard_share, seed in product(PROJECTS.items(), (0.0, HARD_SHARE), range(seeds)):
        (n_tasks, n_annotators, n_classes, separation, skill), rng = sizes, np.random.default_rng(seed)
        truth = rng.integers(n_classes, size=n_tasks)
        team = Team.draw(n_annotators, n_classes, rng)
        team = team if skill is None else Team(rng.uniform(*skill, n_annotators), n_classes)
        votes = team.vote(truth, n_annotators, rng, hard_share)
        features = None if separation is None else simulated_features(truth, separation, rng)
        project = name + (", hard tasks" if hard_share else "")
        runs += [{"Project": project, **stop} for stop in stops(Dataset(name, votes, truth, features), seed)]
    return pd.DataFrame(runs)


def main() -> None:
    parser = options(__doc__, seeds=20, data=False)
    parser.add_argument("--data", type=Path, help="the data directory: play the real crowds too")
    args = parser.parse_args()
    runs = simulated(args.seeds)
    stopped = runs.dropna().assign(close=lambda runs: runs["short"] <= ALLOWED + 1e-9)
    counts = stopped.groupby(["Project", "target"], sort=False)["close"].agg(lambda c: f"{c.sum()} of {len(c)}")
    show(
        f"Of the runs that stopped, those at most {ALLOWED:g} point short; {args.seeds} were played",
        counts.unstack().rename(columns="{:.0%}".format),
    )
    print(f"\nIn all: {stopped['close'].sum()} of {len(stopped)}; mean lead {-stopped['short'].mean():.1f} points")
    if args.data:
        rows = {}
        for dataset in crowd_sets(args.data):
            if dataset.votes.n_tasks <= MAX_REAL_TASKS:
                votes_only = Dataset(dataset.name, dataset.votes, dataset.truth, None)
                rows[dataset.name] = {f"{stop['target']:.0%}": stop["short"] for stop in stops(votes_only, 0)}
        show(
            "Points short on real votes; empty where the project never stopped", pd.DataFrame(rows).T.rename_axis("Set")
        )


if __name__ == "__main__":
    main()
