"""`auto` beside majority vote on the small, lopsided projects that teams have. All annotators are simulated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import relabel
from benchmarks.datasets import Dataset, as_table
from benchmarks.report import options, show
from relabel.simulation.annotators import Team
from relabel.simulation.replay import accuracy, shuffled_turns
from relabel.votes import Floats, Ints, Votes

SKILL = (0.65, 0.95)
N_COLUMNS = 8
NEWCOMER_TASKS = 5


def simulated_features(truth: Ints, separation: float, rng: np.random.Generator) -> pd.DataFrame:
    """Gaussian noise, with each class's own column raised by `separation`."""
    return pd.DataFrame(rng.normal(size=(len(truth), N_COLUMNS)) + separation * np.eye(N_COLUMNS)[truth])


@dataclass(frozen=True)
class Scenario:
    n_annotators: int = 5
    per_task: int = 3
    class_shares: tuple[float, ...] = (0.5, 0.5)
    n_tasks: int = 400
    skill: tuple[float, float] = SKILL
    repeated: float = 1.0  # The share of tasks that get more than one vote
    separation: float | None = None  # Of the features; None for no features
    change: Callable[[Votes, Ints], Votes] | None = None

    def draw(self, seed: int) -> Dataset:
        rng, n_classes = np.random.default_rng(seed), len(self.class_shares)
        truth = rng.choice(n_classes, self.n_tasks, p=self.class_shares)
        votes = Team(rng.uniform(*self.skill, self.n_annotators), n_classes).vote(truth, self.per_task, rng)
        is_repeated = rng.random(self.n_tasks) < self.repeated
        votes = votes.select(is_repeated[votes.task] | (shuffled_turns(votes, rng) == 0))
        features = None if self.separation is None else simulated_features(truth, self.separation, rng)
        return Dataset("", votes if self.change is None else self.change(votes, truth), truth, features)


def _same_click(votes: Votes, truth: Ints) -> Votes:
    votes.label[votes.annotator == 0] = 0
    return votes


def _reliably_wrong(votes: Votes, truth: Ints) -> Votes:
    votes.label[votes.annotator == 0] += 1
    votes.label[:] %= votes.n_classes
    return votes


def _newcomer(votes: Votes, truth: Ints) -> Votes:
    return votes.select((votes.annotator != 0) | (np.cumsum(votes.annotator == 0) <= NEWCOMER_TASKS))


FOUR, RARE = (0.25,) * 4, (0.98, 0.02)
SCENARIOS = {
    "Two annotators": Scenario(2, 2),
    "Two annotators, four classes": Scenario(2, 2, FOUR),
    "Three annotators": Scenario(3, 3),
    "Four annotators, two on each task": Scenario(4, 2, FOUR),
    "Five annotators, three on each task": Scenario(),
    "One label on 90% of tasks": Scenario(repeated=0.1),
    "The same, with features": Scenario(repeated=0.1, separation=2.0),
    "One careful annotator, weak features": Scenario(1, 1, (0.8, 0.2), skill=(0.97, 1.0), separation=1.0),
    "Two careful annotators, weak features": Scenario(2, 2, FOUR, skill=(0.95, 1.0), repeated=0.1, separation=1.5),
    "A class of 2%": Scenario(class_shares=RARE, n_tasks=1500),
    "A class of 2%, careful annotators": Scenario(class_shares=RARE, n_tasks=1500, skill=(0.93, 0.99)),
    "A class of 2%, one label each": Scenario(per_task=1, class_shares=RARE, n_tasks=1500, skill=(0.97, 1.0)),
    "One of three always clicks the same": Scenario(3, 3, change=_same_click),
    "One of five always clicks the same": Scenario(class_shares=FOUR, change=_same_click),
    "One of three is reliably wrong": Scenario(3, 3, change=_reliably_wrong),
    "One of five is reliably wrong": Scenario(class_shares=FOUR, change=_reliably_wrong),
    "A newcomer with five votes": Scenario(4, 4, change=_newcomer),
    "Useless features": Scenario(separation=0.0),
    "Useless features, one label each": Scenario(per_task=1, class_shares=(0.8, 0.2), separation=0.0),
    "A dozen votes": Scenario(3, 3, n_tasks=4),
}


def probabilities(dataset: Dataset, method: str) -> Floats:
    classes = range(dataset.votes.n_classes)
    return relabel.aggregate(as_table(dataset.votes), dataset.features, classes=classes, method=method).proba.to_numpy()


def measure(scenario: Scenario, seeds: int) -> dict[str, float]:
    """Percent right, on all tasks and on each class of a project with a rare one."""
    runs = []
    for seed in range(seeds):
        dataset, run = scenario.draw(seed), {}
        for method in ("majority", "auto"):
            proba = probabilities(dataset, method)
            run[method] = accuracy(proba, dataset.truth)
            for k, name in enumerate(("common", "rare") if scenario.class_shares == RARE else ()):
                run[f"Recall of {name}, {method}"] = accuracy(proba, np.where(dataset.truth == k, k, -1))
        runs.append(run | {"auto claims": float(proba.max(axis=1).mean())})
    return dict(100 * pd.DataFrame(runs).mean())


def main() -> None:
    seeds = options(__doc__, seeds=30, data=False).parse_args().seeds
    table = pd.DataFrame({name: measure(scenario, seeds) for name, scenario in SCENARIOS.items()}).T
    table = table.rename_axis("Project")
    show("Percent of labels right", table[["majority", "auto", "auto claims"]])
    show("Percent of each class found", table.filter(like="Recall").dropna())


if __name__ == "__main__":
    main()
