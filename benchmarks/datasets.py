"""The public data sets, read from a data directory.

crowd/NAME/ holds labels.csv.gz (task, worker, label), truth.csv.gz (task, label) and maybe features.csv.gz (task, ...).
uci/NAME.csv.gz and text/NAME.csv.gz hold one row per task, with its class in the column `label`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from relabel.coding import encode
from relabel.simulation.annotators import Team
from relabel.votes import NO_LABEL, Ints, Votes

MAX_TASKS = 1500
N_ANNOTATORS = 25
VOTES_AVAILABLE = 15


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    votes: Votes
    truth: Ints  # (T,) NO_LABEL where unknown
    features: pd.DataFrame | None  # One row per task, in code order


def crowd_sets(data: Path, only: Sequence[str] = ()) -> Iterator[Dataset]:
    """Votes by real people."""
    for labels in _found(data, "crowd/*/labels.csv.gz"):
        folder = labels.parent
        if only and folder.name not in only:
            continue
        coded = encode(pd.read_csv(labels))
        truth = pd.read_csv(folder / "truth.csv.gz", index_col="task")["label"].reindex(coded.tasks)
        features = None
        if (path := folder / "features.csv.gz").exists():
            features = pd.read_csv(path, index_col="task").reindex(coded.tasks).reset_index(drop=True)
        codes = np.where(truth.isna(), NO_LABEL, coded.classes.get_indexer(pd.Index(truth)))
        yield Dataset(folder.name, coded.votes, codes, features)


def simulated_sets(data: Path, seed: int, hard_share: float = 0.0, only: Sequence[str] = ()) -> Iterator[Dataset]:
    """Real tasks, with votes by simulated annotators."""
    for path in sorted(_found(data, "uci/*.csv.gz") + _found(data, "text/*.csv.gz"), key=lambda path: path.name):
        name = path.name.removesuffix(".csv.gz")
        if only and name not in only:
            continue
        rng = np.random.default_rng([seed, *name.encode()])
        table = pd.read_csv(path)
        table = table.iloc[rng.permutation(len(table))[:MAX_TASKS]].reset_index(drop=True)
        truth, classes = pd.factorize(table.pop("label"), sort=True)
        votes = Team.draw(N_ANNOTATORS, len(classes), rng).vote(truth, VOTES_AVAILABLE, rng, hard_share)
        yield Dataset(name, votes, truth, table)


def as_table(votes: Votes) -> pd.DataFrame:
    return pd.DataFrame({"task": votes.task, "worker": votes.annotator, "label": votes.label})


def _found(data: Path, pattern: str) -> list[Path]:
    if paths := sorted(data.glob(pattern)):
        return paths
    raise SystemExit(f"Nothing matches {data / pattern}. docs/benchmarks.md describes the data directory.")
