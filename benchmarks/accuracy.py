"""Real and claimed accuracy on the crowd sets, from all of their votes and no features."""

import numpy as np
import pandas as pd

import relabel
from benchmarks.datasets import Dataset, as_table, crowd_sets
from benchmarks.peers import crowd_kit_dawid_skene
from benchmarks.report import options, show
from relabel.simulation.replay import accuracy
from relabel.states import SETTLED
from relabel.votes import NO_LABEL, Floats


def right_and_claimed(proba: Floats, dataset: Dataset) -> tuple[float, float]:
    """In percent, on the tasks whose truth is known."""
    return 100 * accuracy(proba, dataset.truth), 100 * float(proba[dataset.truth != NO_LABEL].max(axis=1).mean())


def measure(dataset: Dataset) -> dict[str, float]:
    table = as_table(dataset.votes)
    peer = crowd_kit_dawid_skene(table).sort_index().sort_index(axis=1).to_numpy()
    result = relabel.aggregate(table)
    row = {"Majority": right_and_claimed(relabel.aggregate(table, method="majority").proba.to_numpy(), dataset)[0]}
    row["Dawid-Skene"], row["Dawid-Skene claims"] = right_and_claimed(peer, dataset)
    row["auto"], row["auto claims"] = right_and_claimed(result.proba.to_numpy(), dataset)
    known = dataset.truth != NO_LABEL
    settled = (result.states == SETTLED).to_numpy() & known
    row["Settled"] = 100 * settled.sum() / known.sum()
    row["Settled and right"] = 100 * (result.labels == dataset.truth)[settled].mean() if settled.any() else np.nan
    return row


def main() -> None:
    args = options(__doc__).parse_args()
    rows = {dataset.name: measure(dataset) for dataset in crowd_sets(args.data, args.only)}
    table = pd.DataFrame(rows).T.rename_axis("Set")
    show("Percent of labels", pd.concat([table, table.mean().to_frame("mean").T]).rename_axis("Set"))
    summary = {
        method: {
            "Mean accuracy": table[method].mean(),
            "Worst loss to majority": (table["Majority"] - table[method]).max(),
            "Mean gap to its claim": (table[f"{method} claims"] - table[method]).abs().mean(),
        }
        for method in ("Dawid-Skene", "auto")
    }
    show("In points", pd.DataFrame(summary).rename_axis("Measure"), digits=2)


if __name__ == "__main__":
    main()
