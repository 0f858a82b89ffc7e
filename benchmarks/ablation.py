"""What each part of `auto` contributes: the same measurements with one part switched off."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from itertools import islice
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import relabel
from benchmarks import small_teams
from benchmarks.accuracy import right_and_claimed
from benchmarks.budget import SMOOTHING
from benchmarks.datasets import Dataset, as_table, crowd_sets, simulated_sets
from benchmarks.dips import dip
from benchmarks.report import geometric_mean, options, show
from benchmarks.savings import is_eligible
from relabel.live import refit
from relabel.priority import STRATEGIES
from relabel.simulation.annotators import HARD_SHARE, Team
from relabel.simulation.replay import accuracy, engine, replay, shuffled_turns
from relabel.states import SETTLED
from relabel.votes import Floats

Changes = dict[str, Any]  # From the dotted name of something in `relabel` to what replaces it
SMALL_TEAM_SEEDS = 12
EARLY_ROUNDS = 3
CLASSIFIER_ROUNDS = 3
# Projects whose votes are too few or too little checked to settle anything
UNPROVEN = (
    small_teams.Scenario(per_task=1, class_shares=(0.995, 0.005), n_tasks=2000, skill=(0.999, 1.0)),
    small_teams.SCENARIOS["A dozen votes"],
)


def _silent(matrix: Any, *_: object) -> Callable[[Floats, Floats], Floats]:
    return lambda targets, prior: np.zeros((matrix.shape[0], targets.shape[1]))


def _auto(**changes: Any) -> Changes:
    return {f"aggregation.auto.{name.replace('__', '.')}": value for name, value in changes.items()}


TEAM_PARTS = {
    "Nothing": {},
    "The detailed model": _auto(crowd__MIN_CHECKS=math.inf),
    "The plain model": _auto(crowd__LEAD_NEEDED=-math.inf),
    "Hard tasks": _auto(skill__HARD_SHARE=1e-9, confusion__HARD_SHARE=1e-9, crowd__HARD_SHARE=1e-9),
    "Likings for an answer": _auto(confusion__HABIT_STEPS=0),
    "Each annotator's own rows": _auto(confusion__ROW_SHRINK=1e9),
    "Shrinking those rows": _auto(confusion__ROW_SHRINK=1e-3),
    "The limit on one person's say": _auto(confusion__FULL_SAY=1e9),
    "Muting same-clickers at the start": _auto(shares__VARIED_ENOUGH=1e-9),
    "Holding the shares while votes are lone": _auto(crowd__lone_share=lambda problem: 0.0),
    "The benefit of the doubt for a rare class": _auto(shares__MAX_BENEFIT=1.0),
    "Stopping early": _auto(crowd__DETAIL_ROUNDS=100),
    "The temperature for shared errors": _auto(crowd__SHARED_ERROR=1.0, crowd__SHARED_ERROR_PER_VOTE=0.0),
    "Sparing doubtful tasks the temperatures": _auto(crowd__SURENESS=0),
    "Believing unchecked votes": _auto(crowd__FIRST_TRUST=1.0),
    "The temperature while few votes are checked": _auto(crowd__EARLY_CHECKS=1e-9),
}
CLASSIFIER_PARTS = {
    "Nothing": {},
    "All classifiers": {"features.classifier.MIN_TASKS": math.inf},
    "The plain model": TEAM_PARTS["The plain model"],
    "Linear ridge": {"features.ridge.linear": _silent},
    "Radial ridge": {"features.ridge.radial": _silent},
    "The forest": {"features.forest.learner": _silent},
    "Naive Bayes": {"features.naive_bayes.learner": _silent},
    "Learning a second time": _auto(RELEARN_AT=math.inf),
    "The correction for echo": {"features.ridge.ECHO": 0.0},
}
PRIORITIES = {
    "auto": STRATEGIES["auto"],
    "NLU": STRATEGIES["nlu"],
    "Round robin": STRATEGIES["grr"],
}
SETTLING_LEVELS = (0.99, 0.995, 0.999)


def without(changes: Changes, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
    with ExitStack() as stack:
        for path, value in changes.items():
            module, _, name = path.rpartition(".")
            stack.enter_context(patch.object(import_module(f"relabel.{module}"), name, value))
        return measure()


def team_figures(crowds: list[Dataset]) -> dict[str, float]:
    thinned = [each.votes.select(shuffled_turns(each.votes, np.random.default_rng(0)) < 2) for each in crowds]
    unproven = [as_table(each.draw(seed).votes) for each in UNPROVEN for seed in range(SMALL_TEAM_SEEDS)]
    at_two = np.array([right_and_claimed(engine()(v)[0], each) for v, each in zip(thinned, crowds, strict=True)])
    right, claimed = np.transpose([right_and_claimed(engine()(each.votes)[0], each) for each in crowds])
    majority = [100 * accuracy(each.votes.counts.astype(float), each.truth) for each in crowds]
    teams = pd.DataFrame([small_teams.measure(each, SMALL_TEAM_SEEDS) for each in small_teams.SCENARIOS.values()])
    return {
        "Crowds: right": right.mean(),
        "Worst loss": (majority - right).max(),
        "Gap to claim": np.abs(claimed - right).mean(),
        "At 2 votes": at_two[:, 0].mean(),
        "Gap at 2": np.abs(at_two[:, 1] - at_two[:, 0]).mean(),
        "Early dip": np.mean([dip(each, 0, EARLY_ROUNDS)["Worst dip"] for each in crowds]),
        "Small teams: right": teams["auto"].mean(),
        "Worst loss ": (teams["majority"] - teams["auto"]).max(),
        "Rare class found": teams["Recall of rare, auto"].mean(),
        "Settled too soon": 100 * np.mean([(relabel.aggregate(each).states == SETTLED).mean() for each in unproven]),
    }


def wrong_at(labels: int, dataset: Dataset, features: bool, seed: int, rounds: int = 5) -> tuple[float, float]:
    """Percent of labels wrong, really and by the engine's claim, at so many labels per task. Each takes `rounds`."""
    played = replay(dataset.votes, engine(dataset.features if features else None), seed, 1 / rounds)
    *_, last = islice(played, (labels - 1) * rounds + 1)
    right, claimed = right_and_claimed(last.proba, dataset)
    return 100 - right, 100 - claimed


def classifier_figures(datasets: list[Dataset]) -> dict[str, float]:
    wrong, claimed = np.transpose([wrong_at(2, each, True, 0, CLASSIFIER_ROUNDS) for each in datasets])
    return {"Wrong": wrong.mean(), "Geometric mean": geometric_mean(wrong + SMOOTHING), "Claimed": claimed.mean()}


def priority_figures(groups: dict[str, list[Dataset]], seeds: int) -> dict[str, float]:
    return {
        f"{name}, {labels}": float(np.mean([wrong_at(labels, one, False, s)[0] for one in sets for s in range(seeds)]))
        for name, sets in groups.items()
        for labels in (2, 4)
    }


def settling_figures(seeds: int) -> dict[str, float]:
    """A simulated team votes on every task that isn't settled, up to seven times."""
    spent, wrong, wrong_settled = [], [], []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        truth = rng.integers(12, size=1000)
        pool = Team.draw(8, 12, rng).vote(truth, 7, rng)
        turn, revealed = np.arange(len(pool)) % 7, np.ones(len(truth), dtype=int)
        for _ in range(7):
            votes = pool.select(turn < revealed[pool.task])
            scorer, context = refit(votes, None, None)
            scores = scorer.score(votes, context)
            revealed += scores.state != SETTLED
        spent.append(len(votes) / len(truth))
        wrong.append(100 * np.mean(scores.label != truth))
        wrong_settled.append(100 * np.mean((scores.label != truth)[scores.state == SETTLED]))
    return {"Labels per task": np.mean(spent), "Wrong": np.mean(wrong), "Settled and wrong": np.mean(wrong_settled)}


def main() -> None:
    parser = options(__doc__, seeds=3)
    parser.add_argument("--parts", nargs="+", default=("team", "priority", "settling", "classifiers"))
    args = parser.parse_args()
    crowds = list(crowd_sets(args.data, args.only))

    def table(title: str, heading: str, variants: dict[str, Changes], measure: Callable[[], dict[str, float]]) -> None:
        rows = {name: without(changes, measure) for name, changes in variants.items()}
        show(title, pd.DataFrame(rows).T.rename_axis(heading), digits=2)

    if "team" in args.parts:
        table("The team's model, in percent", "Without", TEAM_PARTS, lambda: team_figures(crowds))
    if "priority" in args.parts:
        groups = {
            "Real votes": list(filter(is_eligible, crowds)),
            "Simulated, hard tasks": list(simulated_sets(args.data, 0, HARD_SHARE, args.only)),
        }
        variants: dict[str, Changes] = {
            name: {"priority.STRATEGIES": {"auto": strategy}} for name, strategy in PRIORITIES.items()
        }
        title = "Percent wrong at 2 and 4 labels per task, no features"
        table(title, "Priority", variants, lambda: priority_figures(groups, args.seeds))
    if "settling" in args.parts:
        variants = {f"{level:.1%}": {"states.SETTLED_AT": level} for level in SETTLING_LEVELS}
        table("With no limit on the budget", "Settled at", variants, lambda: settling_figures(10 * args.seeds))
    if "classifiers" in args.parts:
        datasets = [each for seed in range(args.seeds) for each in simulated_sets(args.data, seed, only=args.only)]
        table("Percent wrong at 2 labels per task", "Without", CLASSIFIER_PARTS, lambda: classifier_figures(datasets))


if __name__ == "__main__":
    main()
