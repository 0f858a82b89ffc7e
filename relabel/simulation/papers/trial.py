"""One run of the paper's set-up (section 4.1): two classes, and any number of simulated votes of one quality."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from relabel.numerics import normalize
from relabel.simulation.annotators import Team
from relabel.simulation.papers.tree import tree_proba
from relabel.simulation.replay import accuracy
from relabel.votes import Ints


def draw_counts(truth: Ints, n_votes: Ints | int, quality: float, rng: np.random.Generator) -> Ints:
    """(T, 2) counts of `n_votes` new votes on each task, each right with probability `quality`."""
    task = np.repeat(np.arange(len(truth)), n_votes)
    label = Team(np.array([quality]), 2).answer(np.zeros_like(task), truth[task], rng)
    return np.bincount(2 * task + label, minlength=2 * len(truth)).reshape(-1, 2)


def label_quality(counts: Ints, truth: Ints) -> float:
    """The share of majority labels that are right."""
    return accuracy(normalize(counts), truth)


@dataclass(frozen=True, eq=False)
class Trial:
    matrix: Any  # (T, D) the pool, in random order
    truth: Ints  # (T,)
    test_matrix: Any
    test_truth: Ints
    seed: int

    def auc(self, counts: Ints, soft: bool = False) -> float:
        """Test AUC of a tree trained on the tasks that have votes: on their majority (MV), or on all of them (ME)."""
        voted = np.flatnonzero(counts.any(axis=1))
        coin = np.random.default_rng(self.seed).random((len(voted), 2)) / 2  # Breaks ties and nothing else.
        labels = normalize(counts[voted]) if soft else np.eye(2)[(counts[voted] + coin).argmax(axis=1)]
        proba = tree_proba(self.matrix[voted], labels, self.test_matrix, self.seed)
        return float(roc_auc_score(self.test_truth, proba[:, 1]))
