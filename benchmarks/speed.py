"""CPU seconds for `aggregate`: beside crowd-kit's Dawid-Skene on the crowd sets, and on large simulated projects."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import relabel
from benchmarks.datasets import as_table, crowd_sets
from benchmarks.report import geometric_mean, options, show
from relabel.simulation.annotators import Team

REPEATS = 3
VOTES_PER_TASK = 5
# Tasks, annotators, classes, and whether the tasks have text
LARGE = {
    "1 million votes": (200_000, 2_000, 5, False),
    "10 million votes": (2_000_000, 20_000, 5, False),
    "1,000 classes, 50,000 annotators": (40_000, 50_000, 1_000, False),
    "100,000 short texts": (100_000, 200, 12, True),
}
VOCABULARY, WORDS_PER_TEXT, TOPICAL_SHARE = 30_000, 14, 0.3


def best_time(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        call()
        return time.process_time() - start

    return min(once() for _ in range(REPEATS))


def beside_peer(data: Path, only: list[str]) -> pd.DataFrame:
    """With ids as integers, and as the strings of the files. Both sides start from the same table."""
    from benchmarks.peers import crowd_kit_dawid_skene

    rows: dict[str, dict[str, float]] = {}
    for dataset in crowd_sets(data, only):
        strings = pd.read_csv(data / "crowd" / dataset.name / "labels.csv.gz")
        tables = {
            "strings": strings.drop_duplicates(["task", "worker"], keep="last"),
            "integers": as_table(dataset.votes),
        }
        row = rows[dataset.name] = {}
        for ids, table in tables.items():
            peer, ours = best_time(partial(crowd_kit_dawid_skene, table)), best_time(partial(labels_of, table))
            row |= {f"crowd-kit, {ids}": 1000 * peer, f"auto, {ids}": 1000 * ours, f"Ratio, {ids}": peer / ours}
    return pd.DataFrame(rows).T.rename_axis("Set")


def labels_of(table: pd.DataFrame, features: pd.DataFrame | None = None) -> "pd.Series[int]":
    return relabel.aggregate(table, features).labels


def large_project(n_tasks: int, n_annotators: int, n_classes: int, has_text: bool) -> dict[str, float]:
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_tasks)
    task = rng.permutation(np.repeat(np.arange(n_tasks), 2 if has_text else VOTES_PER_TASK))
    annotator = rng.integers(n_annotators, size=len(task))
    label = Team.draw(n_annotators, n_classes, rng).answer(annotator, truth[task], rng)
    table = pd.DataFrame({"task": task, "worker": annotator, "label": label})
    del task, annotator, label
    features = None
    if has_text:  # Words of Zipf's frequencies, some of them shifted by the class
        words = (VOCABULARY ** rng.random((n_tasks, WORDS_PER_TEXT))).astype(int)
        words += (rng.random(words.shape) < TOPICAL_SHARE) * 1009 * truth[:, None]
        features = pd.DataFrame({"text": [" ".join(f"w{word}" for word in text) for text in words.tolist()]})
    start = time.process_time()
    labels = labels_of(table, features)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    majority = relabel.aggregate(table, method="majority").labels
    right = {"Percent right": 100 * (labels == truth).mean(), "By majority": 100 * (majority == truth).mean()}
    return {"Seconds": seconds, "Peak GB": peak, **right}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--part", choices=("peer", "large"), help="run one part alone")
    args = parser.parse_args()
    if args.part != "large":
        table = beside_peer(args.data, args.only)
        show(f"Milliseconds, best of {REPEATS}", table)
        for name, ratios in table.filter(like="Ratio").items():
            print(f"\n{name}: {geometric_mean(ratios):.1f} in geometric mean, {ratios.min():.1f} at worst")
    if args.part != "peer":
        # A process for each, so that each has a peak of its own.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            rows = {name: pool.submit(large_project, *sizes).result() for name, sizes in LARGE.items()}
        show("Large simulated projects", pd.DataFrame(rows).T.rename_axis("Project"), digits=2)


if __name__ == "__main__":
    main()
