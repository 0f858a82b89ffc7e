"""A random forest, for thresholds and interactions among a table's columns. Known tasks are scored out of bag."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from relabel.features.learner import Learner, as_scores
from relabel.votes import Floats, Ints

N_TREES = 50  # About 18 of them leave out any one task.
MIN_LEAF = 4  # The targets are noisy, so a leaf averages several.
COLUMN_SHARE, MAX_COLUMNS = 0.4, 30  # Tried at each split
MAX_SAMPLE = 5_000  # Tasks per tree, so that the time grows linearly past this
MAX_CLASSES = 30  # A split costs time for each class.


def learner(table: Floats, known: Ints, seed: int) -> Learner:
    table = table.astype(np.float32)
    unknown = np.setdiff1d(np.arange(len(table)), known)

    def learn(targets: Floats, prior: Floats) -> Floats:
        forest = RandomForestRegressor(
            N_TREES,
            min_samples_leaf=MIN_LEAF,
            max_features=min(MAX_COLUMNS, max(1, round(COLUMN_SHARE * table.shape[1]))),
            max_samples=min(MAX_SAMPLE, len(known)),
            oob_score=True,
            random_state=seed,
        ).fit(table[known], targets)
        proba = np.empty((len(table), targets.shape[1]))
        proba[known] = forest.oob_prediction_
        if len(unknown):
            proba[unknown] = forest.predict(table[unknown])
        return as_scores(proba)

    return learn
