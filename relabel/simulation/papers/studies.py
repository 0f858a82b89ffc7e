"""The papers' experiments. Each is a function from one seed to rows of measurements, and a line in STUDIES."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from relabel.simulation.costs import fixed_round_robin, generalized_round_robin
from relabel.simulation.papers.lab import DATA_SETS, Lab
from relabel.simulation.papers.majority_quality import break_even_spread, majority_quality
from relabel.simulation.papers.selective import FIRST_VOTES, VOTES_PER_PICK, select
from relabel.simulation.papers.separation import compare_scores
from relabel.simulation.papers.trial import Trial, draw_counts, label_quality
from relabel.votes import Ints

Rows = Iterator[dict[str, Any]]

QUALITY = 0.6  # The paper's "high-noise setting", used wherever a figure names no other
EXAMPLE = ("mushroom",)  # The data set of figures 7, 8, 16, 17, 22 and 23
N_POINTS = 10  # On each curve that needs a tree per point
COST_POOL = 2000  # Section 5 buys new tasks, so it needs a larger pool than section 6.
LONG_RUN = 4  # Times the budget: ENTROPY's harm shows "in the long run", and this study needs no classifier.
SEPARATION_TASKS = 300  # Section 6.3
CHEAP_REPEATS = 10  # Runs per seed where a run takes milliseconds


def _majority_quality(lab: Lab, name: str, seed: int) -> Rows:
    for p in (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0):
        for n in range(1, 14, 2):
            yield {"strategy": f"p = {p}", "annotators": n, "label quality": majority_quality(p, n)}


def _unequal_annotators(lab: Lab, name: str, seed: int) -> Rows:
    for p in np.linspace(0.5, 1, 51):
        yield {"strategy": "below this, three beat the best one", "p": p, "d": break_even_spread(p)}


def _plan_auc(trial: Trial, plan: Ints, quality: float, soft: bool = False) -> float:
    return trial.auc(draw_counts(trial.truth, plan, quality, np.random.default_rng(trial.seed)), soft)


def _fixed_round_robin(lab: Lab, name: str, seed: int) -> Rows:
    trial = lab.trial(name, seed, COST_POOL)
    n = len(trial.truth)
    for quality, n_fixed in ((0.6, 100), (0.8, 50)):
        for votes in range(n_fixed, 2 * N_POINTS * n_fixed, 2 * n_fixed):  # Odd totals, so that nothing ties
            plans = {"SL": generalized_round_robin(n, votes, 0, 1), "FRR": fixed_round_robin(n, votes, n_fixed)}
            for strategy, plan in plans.items():
                case = f"p = {quality}, {n_fixed} tasks at first"
                yield {"case": case, "strategy": strategy, "votes": votes, "AUC": _plan_auc(trial, plan, quality)}


def _cost_curves(trial: Trial, case: str, cost_ratio: float, k: int, soft: bool) -> Rows:
    """Up to the cost at which single labeling has bought the whole pool."""
    n = len(trial.truth)
    strategies = [("SL", 1, False), ("GRR, majority", k, False)] + [("GRR, soft", k, True)] * soft
    for budget in np.linspace(0, n * (cost_ratio + 1), N_POINTS + 1)[1:]:
        for strategy, votes, is_soft in strategies if budget >= cost_ratio + k else []:
            auc = _plan_auc(trial, generalized_round_robin(n, budget, cost_ratio, votes), QUALITY, is_soft)
            yield {"case": case, "strategy": strategy, "cost": budget, "AUC": auc}


def _cost_ratio(lab: Lab, name: str, seed: int) -> Rows:
    for cost_ratio, k in ((0, 10), (3, 5), (10, 12)):
        yield from _cost_curves(lab.trial(name, seed, COST_POOL), f"rho = {cost_ratio}, k = {k}", cost_ratio, k, False)


def _cost(lab: Lab, name: str, seed: int) -> Rows:
    return _cost_curves(lab.trial(name, seed, COST_POOL), name, cost_ratio=3, k=5, soft=True)


def _entropy(lab: Lab, name: str, seed: int) -> Rows:
    trial = lab.trial(name, seed)
    for strategy in ("grr", "entropy", "lu"):
        for counts in select(trial, strategy, QUALITY, LONG_RUN * lab.budget):
            yield _progress(trial, strategy.upper(), counts)


def _separation(lab: Lab, name: str, seed: int) -> Rows:
    for rng in np.random.default_rng(seed).spawn(CHEAP_REPEATS):
        for share in (0.5, 0.7, 0.9):
            truth = (rng.random(SEPARATION_TASKS) < share).astype(int)
            counts = draw_counts(truth, FIRST_VOTES, QUALITY, rng)
            for votes in range(FIRST_VOTES, lab.budget + 1, VOTES_PER_PICK):
                for strategy, value in compare_scores(counts, truth, QUALITY, share).items():
                    yield {"case": f"Pr(+) = {share}", "strategy": strategy, "votes per task": votes, "MWW": value}
                counts = counts + draw_counts(truth, VOTES_PER_PICK, QUALITY, rng)


def _progress(trial: Trial, strategy: str, counts: Ints) -> dict[str, Any]:
    quality = label_quality(counts, trial.truth)
    return {"strategy": strategy, "votes per task": counts.sum() / len(counts), "label quality": quality}


def _selective(strategies: Iterable[str], weighted: bool = False, soft: bool = False) -> Callable[..., Rows]:
    def run(lab: Lab, name: str, seed: int) -> Rows:
        trial = lab.trial(name, seed)
        for strategy in strategies:
            for is_weighted in (False, True) if weighted else (False,):
                rounds = list(select(trial, strategy, QUALITY, lab.budget, is_weighted))
                for step in np.unique(np.linspace(0, len(rounds) - 1, N_POINTS).round().astype(int)):
                    row = _progress(trial, strategy.upper() + ", weighted" * is_weighted, rounds[step])
                    row |= {"case": name, "AUC": trial.auc(rounds[step])}
                    yield row | ({"AUC with soft labels": trial.auc(rounds[step], soft=True)} if soft else {})

    return run


@dataclass(frozen=True)
class Study:
    title: str
    run: Callable[[Lab, str, int], Rows]  # Given a data set's name and a seed. Rows name a strategy and maybe a case.
    x: str
    ys: tuple[str, ...]
    data_sets: tuple[str, ...] = ()
    exact: bool = False  # A formula, which needs no seeds


_SELECTIVE = "votes per task", ("label quality", "AUC")
STUDIES = {
    "majority": Study("Majority quality (figure 3)", _majority_quality, "annotators", ("label quality",), exact=True),
    "unequal": Study("Annotators of quality p - d, p, p + d (figure 5)", _unequal_annotators, "p", ("d",), exact=True),
    "frr": Study("Single labeling against FRR (figure 7)", _fixed_round_robin, "votes", ("AUC",), EXAMPLE),
    "cost-ratio": Study("Single labeling against GRR (figure 8)", _cost_ratio, "cost", ("AUC",), EXAMPLE),
    "cost": Study("Cost curves at rho = 3, k = 5 (figure 9)", _cost, "cost", ("AUC",), DATA_SETS),
    "entropy": Study("The entropy warning (figure 10)", _entropy, "votes per task", ("label quality",), EXAMPLE),
    "separation": Study("Telling wrong labels from right (figure 14)", _separation, "votes per task", ("MWW",)),
    "model-uncertainty": Study(
        "MU against MUCV and MUO (figures 16, 17)", _selective(("grr", "mu", "mucv", "muo")), *_SELECTIVE, EXAMPLE
    ),
    "table-2": Study(
        "Selective strategies (table 2, figures 18 to 21)",
        _selective(("grr", "lu", "nlu", "mu", "lmu", "nlmu"), soft=True),
        "votes per task",
        ("AUC", "AUC with soft labels", "label quality"),
        DATA_SETS,
    ),
    "weighted": Study(
        "Weighted sampling (figures 22, 23)", _selective(("lu", "mu", "lmu"), weighted=True), *_SELECTIVE, EXAMPLE
    ),
}
