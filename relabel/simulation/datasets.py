"""Tasks whose true labels are known, for simulated annotators to vote on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relabel.errors import RelabelError
from relabel.votes import Ints

BUILT_IN = ("generated", "digits", "breast-cancer", "wine")
TEST_SHARE = 0.3  # Held out from labeling, as in Ipeirotis, Provost, Sheng and Wang (2010), section 4.1
MIN_TASKS = 20  # Fewer leave too little on either side of that split to measure anything.


@dataclass(frozen=True, eq=False)
class Dataset:
    features: pd.DataFrame  # One row per task, indexed from 0
    truth: Ints  # (T,) in range(n_classes)
    n_classes: int

    def __len__(self) -> int:
        return len(self.truth)

    @classmethod
    def from_table(cls, table: pd.DataFrame, label_column: str = "label") -> "Dataset":
        """Every other column is a feature. Rows without a label are left out."""
        if label_column not in table.columns:
            raise RelabelError(
                f"The table has no column {label_column!r}; its columns are {list(table.columns)}. "
                "Name the one that holds the true labels."
            )
        table = table[table[label_column].notna()].reset_index(drop=True)
        truth, classes = pd.factorize(table[label_column].astype(str), sort=True)
        if len(table) < MIN_TASKS or not 2 <= len(classes) <= len(table) / 2:
            raise RelabelError(
                f"The column {label_column!r} has {len(classes):,} labels in {len(table):,} rows. A simulation "
                f"needs {MIN_TASKS} labeled rows or more, in at least two classes that repeat. Check the column's name."
            )
        return cls(table.drop(columns=label_column), truth, len(classes))

    @classmethod
    def built_in(cls, name: str) -> "Dataset":
        """Generated numbers in three classes, or a table that ships with scikit-learn."""
        from sklearn import datasets

        if name == "generated":
            matrix, truth = datasets.make_classification(
                2000, n_informative=8, n_classes=3, class_sep=1.5, flip_y=0, random_state=0
            )
        elif name in BUILT_IN:
            matrix, truth = getattr(datasets, f"load_{name.replace('-', '_')}")(return_X_y=True)
        else:
            raise RelabelError(f"There is no built-in data set {name!r}. Choose one of: {', '.join(BUILT_IN)}.")
        return cls.from_table(pd.DataFrame(matrix).add_prefix("x").assign(label=truth))

    def select(self, rows: Ints) -> "Dataset":
        return replace(self, features=self.features.iloc[rows].reset_index(drop=True), truth=self.truth[rows])

    def split(self, max_pool: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The rows of a pool to label, in random order, and of a test set. Each class keeps its share of the latter."""
        order = rng.permutation(len(self))
        by_class = order[np.argsort(self.truth[order], kind="stable")]
        held_out = np.diff(np.floor(np.arange(len(self) + 1) * TEST_SHARE)) > 0
        return rng.permutation(by_class[~held_out])[:max_pool], by_class[held_out]
