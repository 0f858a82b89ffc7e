"""Each task's class probabilities before its own votes are counted.

    log prior[t, k] = class_bias[k] + sum over j of weight[j] * hints[j, t, k]

A hint is one classifier's out-of-sample scores. The weights are fitted on the likelihood of the votes, so a useless
classifier gets none. How reliable the votes are is fitted with them: at low overlap, "the class is rare", "the
classifier is sharp" and "annotators are noisy" trade off along a ridge that EM would take hundreds of rounds to climb.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from relabel.aggregation.auto.skill import TEAM_SHRINK, usual_accuracy, weight_of, weighted_counts
from relabel.aggregation.problem import Problem
from relabel.numerics import by_column, softmax_and_log_total
from relabel.votes import NO_LABEL, Bools, Floats, Ints

# Tasks that each class starts with. More than the team's prior count of wrong votes, so that with no overlap a rare
# answer is believed instead of being put down to error.
CLASS_SHRINK = 2.0
HINT_COST = 1.0  # Log likelihood that a hint must earn, times log(1 + its weight). Chance seldom pays it.
SCALE_BOUNDS = (0.3, 8.0)  # On the votes' weights. Above zero, or "everyone is always wrong" would fit as well.
MAX_CELLS = 500_000  # Tasks times classes that the fit looks at: plenty for its few parameters.
GOLD_ODDS = 50.0  # In log odds: certainty, but finite.
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Prior:
    scores: Floats  # (T, K) log probabilities, or (1, K) if they are the same for every task
    accuracy: Floats  # (A + 1,) of the annotators, as fitted with them: where EM starts
    gain: float = 0.0  # The log likelihood that the hints add


def fit_prior(problem: Problem, hints: list[Floats], accuracy: Floats) -> Prior:
    """The (A + 1,) `accuracy` says how annotators compare. One factor on all of their weights is fitted here."""
    votes, gold, n_classes = problem.votes, problem.gold, problem.votes.n_classes
    vote_weight = weight_of(accuracy, n_classes)
    counts = weighted_counts(votes, vote_weight)
    tasks, repeats = _representatives(problem, counts, distinct=bool(hints))
    counts, known = by_column(counts[tasks]), gold[tasks]
    certainty = by_column(GOLD_ODDS * ((known[:, None] == np.arange(n_classes)) - 1.0) * (known != NO_LABEL)[:, None])
    hints = [_standardized(hint, tasks, problem.unused) for hint in hints]
    used = [by_column(hint[tasks]) for hint in hints]

    times = np.zeros(votes.n_tasks)
    times[tasks] = repeats
    n_votes = np.bincount(votes.annotator, times[votes.task], votes.n_annotators + 1)
    vote_weight = vote_weight.take(np.arange(len(n_votes)), mode="clip")
    n_votes[-1] = TEAM_SHRINK  # The team's prior, as votes by the newcomer
    prior_right = TEAM_SHRINK * usual_accuracy(n_classes) * vote_weight[-1]
    log_others, size = np.log(n_classes - 1), repeats.sum() + CLASS_SHRINK * n_classes

    def combine(bias: Floats, weights: Floats, parts: list[Floats]) -> Floats:
        return sum((weight * part for weight, part in zip(weights, parts, strict=True)), bias[None, :])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        scale, bias, weights = parameters[0], parameters[1 : n_classes + 1], parameters[n_classes + 1 :]
        scores = combine(bias, weights, used)
        before, log_before = softmax_and_log_total(scores)
        after, log_after = softmax_and_log_total(scale * counts + certainty + scores)
        shares, log_shares = softmax_and_log_total(bias[None, :])
        log_likelihood = (
            repeats @ (log_after - log_before)
            - n_votes @ np.logaddexp(scale * vote_weight, log_others)
            + scale * prior_right
            + CLASS_SHRINK * (bias - log_shares).sum()
            - HINT_COST * np.log1p(weights).sum()
        )
        change = after - before
        by_scale = (repeats @ (after * counts)).sum() + prior_right
        by_scale -= n_votes @ (vote_weight * expit(scale * vote_weight - log_others))
        by_bias = repeats @ change + CLASS_SHRINK * (1 - n_classes * shares[0])
        by_weights = [(repeats @ (change * part)).sum() for part in used] - HINT_COST / (1 + weights)
        return -log_likelihood / size, -np.concatenate([[by_scale], by_bias, by_weights]) / size

    start = np.concatenate([[1.0], np.log(votes.counts.sum(axis=0) + CLASS_SHRINK), np.zeros(len(hints))])
    options = {"ftol": TOLERANCE / size, "gtol": 0.02 / size, "maxiter": 100}

    def solve(max_weight: float | None) -> tuple[Floats, float]:
        bounds = [SCALE_BOUNDS] + [(None, None)] * n_classes + [(0, max_weight)] * len(hints)
        solution = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return solution.x, -size * float(solution.fun)

    best, log_likelihood = solve(None)
    gain = max(0.0, log_likelihood - solve(0.0)[1]) if hints else 0.0
    scores = combine(best[1 : n_classes + 1], best[n_classes + 1 :], hints)
    accuracy = expit(np.clip(best[0] * vote_weight - log_others, -12, 12))
    return Prior(scores - softmax_and_log_total(scores)[1][:, None], accuracy, gain)


def _standardized(hint: Floats, tasks: Ints, unused: Bools) -> Floats:
    """On one scale for all hints, and with no preference for a class over all `tasks`."""
    hint = hint - hint[tasks].mean(axis=0)
    # A class that nobody chose would sit in the middle, and win as a compromise where votes and classifier disagree.
    hint[:, unused] = hint[:, ~unused].min(axis=1, keepdims=True)
    hint -= hint.mean(axis=1, keepdims=True)
    return np.asarray(hint / max(float(hint[tasks].std()), 1e-9))


def _representatives(problem: Problem, counts: Floats, distinct: bool) -> tuple[Ints, Floats]:
    """Tasks to fit on, and how many tasks each stands for. Without hints, tasks with the same votes are alike."""
    tasks = np.flatnonzero(problem.known)
    tasks = tasks[:: max(1, len(tasks) * counts.shape[1] // MAX_CELLS)]
    if distinct:
        return tasks, np.ones(len(tasks))
    # Square roots of distinct numbers have almost no equal sums, so they make a fingerprint of a row.
    fingerprint = counts @ np.sqrt(np.arange(counts.shape[1]) + np.pi) + np.e * problem.gold
    _, first, repeats = np.unique(fingerprint[tasks], return_index=True, return_counts=True)
    return tasks[first], repeats.astype(float)
