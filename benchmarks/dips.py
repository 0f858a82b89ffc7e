"""Early in a replay of real votes, how far `auto` falls below majority vote or a single vote. No features."""

from itertools import islice

import pandas as pd

from benchmarks.datasets import Dataset, crowd_sets
from benchmarks.report import options, show
from relabel.simulation.replay import accuracy, engine, replay

ROUNDS = 10  # Up to three labels per task


def dip(dataset: Dataset, seed: int, rounds: int = ROUNDS) -> dict[str, float]:
    """In points, below the better of one vote per task and the majority of the votes revealed so far."""
    played = list(islice(replay(dataset.votes, engine(), seed), rounds + 1))
    ours = [100 * accuracy(each.proba, dataset.truth) for each in played]
    majority = [100 * accuracy(each.votes.counts.astype(float), dataset.truth) for each in played]
    worst = max(max(majority[0], theirs) - own for own, theirs in zip(ours, majority, strict=True))
    return {"One vote": majority[0], "auto at 1.4": ours[2], "Majority at 1.4": majority[2], "Worst dip": worst}


def main() -> None:
    args = options(__doc__, seeds=5).parse_args()
    rows = {}
    for dataset in crowd_sets(args.data, args.only):
        runs = pd.DataFrame([dip(dataset, seed) for seed in range(args.seeds)])
        rows[dataset.name] = dict(runs.mean()) | {"In the worst run": runs["Worst dip"].max()}
    show("Percent right by labels per task, and dips in points", pd.DataFrame(rows).T.rename_axis("Set"))


if __name__ == "__main__":
    main()
