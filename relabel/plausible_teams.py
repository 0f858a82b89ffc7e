"""Draws of how skilled a team may really be, for a forecast to play out.

Early in a project the engine is cautious on purpose: it takes annotators to be alike and middling until repeats show
otherwise. A forecast needs what the engine will come to believe, so it reads the votes afresh, and keeps every reading
that they allow. Shapes: F draws, G levels of skill, H kinds of team.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from relabel.annotators import Annotators
from relabel.numerics import normalize, softmax
from relabel.votes import Floats, Ints, Votes

LEADS = np.linspace(0, 0.98, 26)  # Levels of skill, as the part of the way from guessing to perfect
# The kinds of team, all as likely beforehand: their usual lead, its spread, and the share of them who guess
KINDS = np.array(list(product(np.linspace(0.2, 0.95, 16), (0.05, 0.12, 0.2), (0, 0, 0.25))))
WARM_UP, SWEEPS_PER_DRAW = 24, 4  # Of Gibbs sampling. More changed no measured figure.
MAX_EVIDENCE = 50.0  # In log odds: certainty, and far from an overflow
BLIND_SPREAD = 0.1  # Of the team's lead around the engine's estimate, when there are no votes to read


@dataclass(frozen=True, eq=False)
class Teams:
    skill: Floats  # (F, A) each annotator's accuracy, never below guessing
    proba: Floats  # (F, T, K) the tasks' class probabilities if that is their skill

    def toward(self, other: "Teams", share: Floats) -> "Teams":
        """Each draw moved the (F, 1) share of the way to the other's."""
        skill = self.skill + share * (other.skill - self.skill)
        return Teams(skill, self.proba + share[..., None] * (other.proba - self.proba))


def odds(skill: Floats, n_classes: int) -> Floats:
    """The factor by which a vote raises its class, if errors fall evenly on the other classes."""
    return skill / (1 - skill) * (n_classes - 1)


def from_votes(votes: Votes, prior: Floats, n_draws: int, rng: np.random.Generator) -> Teams:
    """Posterior draws. `prior` is (T, K), the tasks' class probabilities before any vote."""
    k, skill = votes.n_classes, _accuracy(LEADS, votes.n_classes)
    slip, evidence = (1 - skill) / (k - 1), np.log(odds(skill, k))
    kinds = normalize(np.exp(-0.5 * ((LEADS - KINDS[:, :1]) / KINDS[:, 1:2]) ** 2)) * (1 - KINDS[:, 2:])  # (H, G)
    kinds[:, 0] += KINDS[:, 2]

    # A lone vote's likelihood needs no draw of its task's truth. Drawing one would only echo the last sweep.
    alone = votes.per_task[votes.task] == 1
    lone, rest = votes.select(alone), votes.select(~alone)
    known = rest.per_annotator[:, None] * np.log(slip)  # (A, G) the log likelihood that no sweep changes
    np.add.at(known, lone.annotator, np.log(slip + prior[lone.task, lone.label, None] * (skill - slip)))

    truths, draws = _Truths(rest, prior), []
    level = np.full(votes.n_annotators, len(LEADS) * 2 // 3)
    for _ in range(WARM_UP + n_draws * SWEEPS_PER_DRAW):
        right = np.bincount(rest.annotator, truths.draw(evidence[level], rng), votes.n_annotators)
        likelihood = softmax(np.asarray(known + right[:, None] * evidence, dtype=float))
        kind = draw_classes(softmax(np.log(likelihood @ kinds.T).sum(axis=0)), rng)
        level = draw_classes(likelihood * kinds[kind], rng)
        draws.append(level)
    levels = np.array(draws[WARM_UP::SWEEPS_PER_DRAW])
    proba = np.tile(prior, (n_draws, 1, 1))
    cells = _Truths(votes, prior)
    proba[:, cells.task, cells.label] = [cells.weights(evidence[level]) for level in levels]
    return Teams(skill[levels], proba / proba.sum(axis=-1, keepdims=True))


def from_estimates(annotators: Annotators, proba: Floats, luck: Floats) -> Teams:
    """The engine's own estimates, with the whole team moved by (F, 1) standard deviations."""
    k, accuracy = proba.shape[1], annotators.accuracy if len(annotators.accuracy) else np.full(1, np.nan)
    lead = np.nan_to_num((accuracy * k - 1) / (k - 1), nan=float(KINDS[:, 0].mean()))
    skill = _accuracy((lead + BLIND_SPREAD * luck).clip(0, LEADS[-1]), k)
    return Teams(skill, np.tile(proba, (len(luck), 1, 1)))


def draw_classes(weights: Floats, rng: np.random.Generator) -> Ints:
    """(..., K) -> (...) an index along the last axis, in proportion to its weight."""
    edges = weights.cumsum(axis=-1)
    return np.asarray((edges < rng.random((*edges.shape[:-1], 1)) * edges[..., -1:]).sum(axis=-1))


def _accuracy(lead: Floats, n_classes: int) -> Floats:
    return lead + (1 - lead) / n_classes


class _Truths:
    """The pairs of task and class that have a vote. Working on these alone keeps many classes as cheap as two."""

    def __init__(self, votes: Votes, prior: Floats) -> None:
        cells, self.cell = np.unique(votes.task.astype(np.int64) * votes.n_classes + votes.label, return_inverse=True)
        self.task, self.label = np.divmod(cells, votes.n_classes)
        self.annotator, self.prior = votes.annotator, prior[self.task, self.label]
        self.unvoted = 1 - np.bincount(self.task, self.prior, votes.n_tasks)
        self.first = np.searchsorted(self.task, self.task)

    def weights(self, evidence: Floats) -> Floats:
        """Of each pair, from the (A,) log odds of one vote by each annotator."""
        total = np.bincount(self.cell, evidence[self.annotator], len(self.task))
        return np.asarray(self.prior * np.exp(np.minimum(total, MAX_EVIDENCE)))

    def draw(self, evidence: Floats, rng: np.random.Generator) -> Floats:
        """Draw every task's true class, and say for each vote whether it is right."""
        weights = self.weights(evidence)
        share = weights / (np.bincount(self.task, weights, len(self.unvoted)) + self.unvoted)[self.task]
        start = share.cumsum() - share
        offset = rng.random(len(self.unvoted))[self.task] - (start - start[self.first])
        return np.asarray(((offset >= 0) & (offset < share))[self.cell], dtype=float)
