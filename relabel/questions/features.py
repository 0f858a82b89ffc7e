"""What the classifier of each part gets to see."""

import pandas as pd

from relabel.questions.parts import Part
from relabel.questions.poll import Poll

# Up to this many classifiers each read the task data for themselves. More of them share one short summary of it.
MAX_FULL_FITS = 3
SUMMARY_COLUMNS = 64


def features_of(poll: Poll, parts: list[Part], more: pd.DataFrame | None, seed: int) -> list[pd.DataFrame | None]:
    """For each part, a row of features for each of its rows: what annotators see, and `more`, indexed by task."""
    table = pd.DataFrame([poll.form.shown(data) for data in poll.data], index=range(len(poll.tasks)))
    if more is not None:
        table = pd.concat([table, more.reindex(poll.tasks).set_axis(table.index)], axis=1)
    if not table.empty and sum(not part.is_shared for part in parts) > MAX_FULL_FITS:
        table = _summary(table, seed)
    return [None if table.empty or part.is_shared else table.iloc[part.task] for part in parts]


def _summary(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The leading singular vectors of the features."""
    from sklearn.utils.extmath import randomized_svd  # Loads scikit-learn, which takes a second.

    from relabel.features.matrix import to_matrix

    matrix = to_matrix(table)
    if matrix is None:
        return table[[]]
    if matrix.shape[1] <= SUMMARY_COLUMNS:
        return table
    vectors, sizes, _ = randomized_svd(matrix, SUMMARY_COLUMNS, n_iter=2, random_state=seed)
    return pd.DataFrame(vectors * sizes)
