"""How many labels Relabel needs, on real votes, to be as accurate as majority vote at overlap 5."""

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, crowd_sets
from benchmarks.report import geometric_mean, options, show
from relabel.numerics import normalize
from relabel.simulation.replay import accuracy, accuracy_curve, engine, shuffled_turns

OVERLAP = 5
MIN_VOTES_PER_TASK, MAX_VOTES = 4, 50_000


def is_eligible(dataset: Dataset) -> bool:
    return MIN_VOTES_PER_TASK * dataset.votes.n_tasks <= len(dataset.votes) <= MAX_VOTES


def measure(dataset: Dataset, seed: int) -> dict[str, float]:
    """The baseline gets each task's first votes in the order in which the replay reveals them."""
    pool = dataset.votes
    fixed = pool.select(shuffled_turns(pool, np.random.default_rng(seed)) < OVERLAP)
    goal, before = accuracy(normalize(fixed.counts), dataset.truth), None
    for spent, right in accuracy_curve(pool, dataset.truth, engine(dataset.features, seed=seed), seed):
        if right >= goal:
            spent = spent if before is None else float(np.interp(goal, [before[1], right], [before[0], spent]))
            break
        before = spent, right
    baseline = len(fixed) / pool.n_tasks
    return {"Percent right": 100 * goal, "Majority": baseline, "Relabel": spent, "Reached": float(right >= goal)}


def savings(datasets: list[Dataset], seeds: int) -> pd.DataFrame:
    """A run that never gets there is charged every vote of its set."""
    rows = {}
    for dataset in filter(is_eligible, datasets):
        runs = pd.DataFrame([measure(dataset, seed) for seed in range(seeds)])
        rows[dataset.name] = dict(runs.mean()) | {"Times fewer": geometric_mean(runs["Majority"] / runs["Relabel"])}
    return pd.DataFrame(rows).T.rename_axis("Set")


def main() -> None:
    args = options(__doc__, seeds=3).parse_args()
    table = savings(list(crowd_sets(args.data, args.only)), args.seeds)
    show("Labels per task at the baseline's accuracy, and the share of runs that reached it", table, digits=2)
    print(f"\nGeometric mean: {geometric_mean(table['Times fewer']):.2f} times fewer labels")


if __name__ == "__main__":
    main()
