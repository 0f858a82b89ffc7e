"""Replay recorded votes a few at a time, to see what a strategy would have bought with fewer of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relabel.live import refit
from relabel.votes import Floats, Ints, Votes

ROUND_SHARE = 0.2  # Of all tasks, get one more vote in each round.

# From the votes revealed so far to (T, K) class probabilities and (T,) priorities.
Player = Callable[[Votes], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Round:
    votes: Votes  # Those revealed so far
    proba: Floats  # (T, K)


def engine(features: pd.DataFrame | None = None, strategy: str = "auto", seed: int = 0) -> Player:
    """The player that the service is."""

    def play(votes: Votes) -> tuple[Floats, Floats]:
        scorer, context = refit(votes, features, None, strategy, seed)
        scores = scorer.score(votes, context)
        return scores.proba, scores.priority

    return play


def replay(pool: Votes, player: Player, seed: int = 0, round_share: float = ROUND_SHARE) -> Iterator[Round]:
    """Reveal one vote per task, then one more each round on the tasks of highest priority, until none is left."""
    rng = np.random.default_rng(seed)
    turn = shuffled_turns(pool, rng)
    revealed = np.minimum(pool.per_task, 1)
    batch = max(1, round(round_share * pool.n_tasks))
    while True:
        votes = pool.select(turn < revealed[pool.task])
        proba, priority = player(votes)
        yield Round(votes, proba)
        candidates = rng.permutation(np.flatnonzero(revealed < pool.per_task))  # Ties fall at random.
        if len(candidates) == 0:
            return
        revealed[candidates[np.argsort(-priority[candidates], kind="stable")[:batch]]] += 1


def accuracy_curve(pool: Votes, truth: Ints, player: Player, seed: int = 0) -> Iterator[tuple[float, float]]:
    """Votes spent per task, and the share of right labels, after each round."""
    for played in replay(pool, player, seed):
        yield len(played.votes) / pool.n_tasks, accuracy(played.proba, truth)


def shuffled_turns(pool: Votes, rng: np.random.Generator) -> Ints:
    """(V,) each vote's place, from 0, in a random order of its task's votes."""
    order = np.lexsort((rng.random(len(pool)), pool.task))
    first = np.cumsum(pool.per_task) - pool.per_task
    turn = np.empty(len(pool), dtype=np.int64)
    turn[order] = np.arange(len(pool)) - first[pool.task[order]]
    return turn


def accuracy(proba: Floats, truth: Ints) -> float:
    """The share of right labels among the tasks whose truth is known (not negative). A tie counts as a fair draw."""
    known = np.flatnonzero(truth >= 0)
    leading = np.isclose(proba[known], proba[known].max(axis=1, keepdims=True), rtol=0, atol=1e-9)
    return float((leading[np.arange(len(known)), truth[known]] / leading.sum(axis=1)).mean())
