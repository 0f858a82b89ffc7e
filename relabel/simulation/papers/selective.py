"""Selective repeated labeling (section 6): three votes on every task, then two more wherever a score says."""

from collections.abc import Iterator

import numpy as np

from relabel.numerics import normalize
from relabel.priority import Evidence, find_strategy
from relabel.priority.label_uncertainty import estimate_class_prior
from relabel.priority.model_uncertainty import forest_proba, mu
from relabel.simulation.papers.trial import Trial, draw_counts
from relabel.votes import Floats, Ints

FIRST_VOTES, VOTES_PER_PICK = 3, 2  # Section 6.2. Totals stay odd, so a majority never ties.
PICKED_SHARE = 0.2  # Of the pool, in each round. The paper doesn't say how often it scores again.
ORACLE = "muo"  # MU from a forest that knows the truth, which is why only a simulation can have it


def select(trial: Trial, strategy: str, quality: float, budget: int, weighted: bool = False) -> Iterator[Ints]:
    """The (T, 2) counts after the first votes and after each round, until there are `budget` votes per task."""
    rng = np.random.default_rng(trial.seed)
    counts = draw_counts(trial.truth, FIRST_VOTES, quality, rng)
    yield counts
    oracle = mu(forest_proba(trial.matrix, trial.truth, 2, trial.seed)) if strategy == ORACLE else None
    n_picks = max(1, round(PICKED_SHARE * len(counts)))
    while counts.sum() + VOTES_PER_PICK * n_picks <= budget * len(counts):
        scores = _score(trial, strategy, counts, rng) if oracle is None else oracle
        picks = pick_weighted(scores, n_picks, rng) if weighted else pick_top(scores, n_picks, rng)
        counts = counts + draw_counts(trial.truth, VOTES_PER_PICK * picks, quality, rng)
        yield counts


def pick_top(scores: Floats, n_picks: int, rng: np.random.Generator) -> Ints:
    """(T,) 1 for the tasks of highest score and 0 for the rest. Ties fall at random."""
    return np.bincount(np.lexsort((rng.random(len(scores)), -scores))[:n_picks], minlength=len(scores))


def pick_weighted(scores: Floats, n_picks: int, rng: np.random.Generator) -> Ints:
    """(T,) how often each task is drawn, with probability s_i / sum_j s_j on every draw (section 6.6.2)."""
    return rng.multinomial(n_picks, normalize(scores))


def _score(trial: Trial, name: str, counts: Ints, rng: np.random.Generator) -> Floats:
    strategy, shares = find_strategy(name), normalize(counts)
    prior = estimate_class_prior(counts) if strategy.uses_class_prior else np.full(2, 0.5)
    # A new forest each round: one fixed bootstrap would leave out, and so doubt, the same tasks every time.
    seed = int(rng.integers(2**31))
    proba = shares if strategy.forest is None else strategy.forest(trial.matrix, counts.argmax(axis=1), 2, seed)
    return strategy.score(Evidence(counts, shares, prior, mu(proba)))
