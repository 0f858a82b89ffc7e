"""The methods that Relabel is compared with, as players of the replay protocol."""

import io
import warnings
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

from benchmarks.datasets import Dataset
from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.features.matrix import to_matrix
from relabel.priority import STRATEGIES, Evidence
from relabel.simulation.replay import Player
from relabel.votes import NO_LABEL, Floats, Votes

N_FOLDS = 5


def crowd_kit_dawid_skene(table: pd.DataFrame) -> pd.DataFrame:
    """Class probabilities by task, with crowd-kit's defaults."""
    from crowdkit.aggregation import DawidSkene  # type: ignore[import-not-found, unused-ignore]

    return pd.DataFrame(DawidSkene(n_iter=100).fit_predict_proba(table))


def majority_with(strategy: str, features: pd.DataFrame | None = None, seed: int = 0) -> Player:
    """Majority vote under one of the paper's strategies. With `grr` that is fixed overlap."""
    matrix = None if features is None else to_matrix(features)

    def play(votes: Votes) -> tuple[Floats, Floats]:
        problem = Problem(votes, np.full(votes.n_tasks, NO_LABEL), seed=seed + len(votes))  # A new forest each round
        vars(problem)["matrix"] = matrix  # Encoded once for all rounds.
        proba, chosen = METHODS["majority"](problem), STRATEGIES[strategy]
        return proba, chosen.score(Evidence(votes.counts, proba, *chosen.learn(problem)))

    return play


def active_lab(dataset: Dataset, seed: int) -> Player:
    """cleanlab's loop: train on the consensus, improve the consensus by CROWDLAB, and ask by ActiveLab's score.

    It gets the better of a random forest and logistic regression, chosen on the true labels, which favors it.
    """
    from cleanlab.multiannotator import (  # type: ignore[import-not-found, unused-ignore]
        get_active_learning_scores,
        get_label_quality_multiannotator,
        get_majority_vote_label,
    )

    assert dataset.features is not None
    matrix = to_matrix(dataset.features)
    assert matrix is not None
    matrix = sparse.csr_matrix(matrix) if sparse.issparse(matrix) else matrix
    folds = KFold(N_FOLDS, shuffle=True, random_state=seed)
    known = np.flatnonzero(dataset.truth != NO_LABEL)
    model = max(
        (RandomForestClassifier(random_state=seed), LogisticRegression(max_iter=1000)),
        key=lambda candidate: cross_val_score(candidate, matrix[known], dataset.truth[known], cv=folds).mean(),
    )
    consensus = None

    def play(votes: Votes) -> tuple[Floats, Floats]:
        nonlocal consensus
        wide = np.full((votes.n_tasks, votes.n_annotators), np.nan)
        wide[votes.task, votes.annotator] = votes.label
        wide = wide[:, votes.per_annotator > 0]
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            if consensus is None:
                consensus = get_majority_vote_label(wide, verbose=False)
            proba = np.zeros((votes.n_tasks, votes.n_classes))
            for train, test in folds.split(consensus):
                model.fit(matrix[train], consensus[train])
                proba[np.ix_(test, model.classes_)] = model.predict_proba(matrix[test])
            if votes.per_task.max() > 1:  # CROWDLAB refuses votes with no overlap.
                quality = get_label_quality_multiannotator(
                    wide,
                    proba,
                    calibrate_probs=True,
                    return_detailed_quality=False,
                    return_annotator_stats=False,
                    verbose=False,
                )
                consensus = quality["label_quality"]["consensus_label"].to_numpy(int)
            scores, _ = get_active_learning_scores(wide, proba)
        return np.eye(votes.n_classes)[consensus], -scores

    return play
