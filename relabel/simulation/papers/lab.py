"""The data and the settings that the studies share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from relabel.errors import RelabelError
from relabel.features.encoder import make_encoder
from relabel.formats.tables import read_table
from relabel.simulation.datasets import Dataset
from relabel.simulation.papers.trial import Trial

DATA_SETS = ("kr-vs-kp", "mushroom", "sick", "spambase", "splice", "thyroid", "tic-tac-toe", "waveform")  # Table 1
MIN_CLASS_SIZE = 4  # So that both classes reach the test set, without which there is no AUC


@dataclass(frozen=True)
class Lab:
    """The paper gives no pool size or budget for section 6, so they are settings."""

    directory: Path
    seeds: int
    pool: int  # Tasks
    budget: int  # Votes per task
    _loaded: dict[str, tuple[Dataset, Any]] = field(default_factory=dict, init=False, repr=False)

    def load(self, name: str) -> tuple[Dataset, Any]:
        """A data set and its (T, D) matrix."""
        if name not in self._loaded:
            path = self._find(name)
            data = Dataset.from_table(read_table(path))
            encoder = make_encoder(data.features)
            if data.n_classes != 2 or encoder is None or np.bincount(data.truth).min() < MIN_CLASS_SIZE:
                raise RelabelError(
                    f"{path} doesn't fit the paper's set-up. It needs features, and two classes of {MIN_CLASS_SIZE} "
                    "rows or more in the column `label`. Merge its classes as section 4.1 does."
                )
            self._loaded[name] = data, encoder.fit_transform(data.features)
        return self._loaded[name]

    def trial(self, name: str, seed: int, pool: int | None = None) -> Trial:
        data, matrix = self.load(name)
        seed = seed * len(DATA_SETS) + DATA_SETS.index(name)  # Or every data set would meet the same wrong votes.
        # Its own stream, so that the split has nothing in common with the votes that the same seed draws.
        rows, test = data.split(pool or self.pool, np.random.default_rng(seed).spawn(1)[0])
        return Trial(matrix[rows], data.truth[rows], matrix[test], data.truth[test], seed)

    def _find(self, name: str) -> Path:
        for folder in (self.directory, self.directory / "uci"):
            for path in (folder / f"{name}.csv", folder / f"{name}.csv.gz"):
                if path.is_file():
                    return path
        raise RelabelError(
            f"There is no {name}.csv or {name}.csv.gz in {self.directory} or its folder uci. Put the UCI tables "
            f"{', '.join(DATA_SETS)} there, each with its two classes in the column `label`."
        )
