"""Agreement on a task picked at random, in a project that repeats only the doubtful ones.

Agreement as measured there can be near chance for a good team, since a task is repeated because its first vote looks
wrong. So each task counts once, by its first two votes, and where there is no second the model says how it would go.
"""

import numpy as np

from relabel.agreement import Agreement
from relabel.numerics import normalize
from relabel.votes import Floats, Votes


def typical_agreement(votes: Votes, proba: Floats) -> Agreement | None:
    """`votes` are in time order, and `proba` is (T, K). None where nothing needs to be estimated, or nothing can be."""
    n_votes = votes.per_task
    if not (n_votes == 1).any() or not (n_votes > 1).any():
        return None
    label = votes.label[np.argsort(votes.task, kind="stable")]
    start = (np.cumsum(n_votes) - n_votes)[n_votes > 0]
    first, is_repeated = label[start], n_votes[n_votes > 0] > 1

    chosen = np.zeros((votes.n_classes, votes.n_classes))  # by answer and true class
    for answer in np.unique(votes.label):
        chosen[answer] = proba[votes.task[votes.label == answer]].sum(axis=0)
    confusion = normalize(chosen.T + np.finfo(float).tiny)  # (K, K) Pr(answer | true class), for the whole team
    agrees = (proba[n_votes > 0] * confusion[:, first].T).sum(axis=1)
    agrees[is_repeated] = first[is_repeated] == label[start[is_repeated] + 1]

    raw, by_chance = float(agrees.mean()), float(((np.bincount(first) / len(first)) ** 2).sum())
    return Agreement(raw, (raw - by_chance) / (1 - by_chance)) if by_chance < 1 else None
