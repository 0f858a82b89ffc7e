"""The forecast made halfway through a simulated project, against what the project then took."""

import argparse
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import crowd_sets, simulated_sets
from benchmarks.project import Moment, Project
from relabel.forecast import COVERAGE, Forecast, Labels, forecast
from relabel.policy import Policy
from relabel.simulation.teams import TeamPlan
from relabel.target import reached
from relabel.votes import Ints

TARGETS = (0.85, 0.9, 0.95, 0.98, 0.99)
TO_TARGET = "labels to a target"
SAMPLE = 1000
MAX_LABELS = Policy().max_labels
TEAMS = [
    TeamPlan(model, size, accuracy)
    for model in ("mixed", "hard", "guessers", "equal")
    for size, accuracy in ((5, 0.88), (10, 0.8), (25, None))
]
MIN_CROWD_TASKS = 300  # With enough recorded votes to reach the limit
N_TASKS = (500, 1000, 2500)
CLASS_SHARES = ((0.5, 0.5), (0.85, 0.15), (0.5, 0.3, 0.2), (0.125,) * 8)


@dataclass(frozen=True, eq=False)
class Run:
    """Once first labels are in, a target only stops a project. So a run without one shows where each would have."""

    kind: str
    team: str
    max_labels: int
    moments: list[Moment]

    @classmethod
    def simulate(cls, truth: Ints, features: pd.DataFrame | None, team: TeamPlan, rng: np.random.Generator) -> "Run":
        project = Project.of(team.vote(truth, int(truth.max()) + 1, rng), rng, features)
        kind = "simulated" if features is None else "simulated, with features"
        return cls(kind, team.model, min(MAX_LABELS, team.size), list(project.play()))

    def halfway_to(self, spent: float) -> Moment:
        return min(self.moments, key=lambda moment: abs(len(moment.votes) - spent / 2))

    def forecast_at(self, moment: Moment, with_votes: bool = True) -> Forecast:
        # Tasks are in random order, so the first ones are a random sample.
        tally, size = moment.tally, min(moment.tally.tasks, SAMPLE)
        votes = replace(moment.votes.select(moment.votes.task < size), n_tasks=size)
        prior = moment.scorer.score(votes.select(np.arange(0)), moment.context[:size]).proba
        return forecast(
            moment.scores.proba[:size],
            votes.per_task,
            tally.tasks,
            moment.scorer.annotators,
            self.max_labels,
            estimate=tally.estimated_accuracy,
            votes=votes if with_votes else None,
            prior=prior if with_votes else None,
        )

    def targets(self) -> list[float]:
        """Those that first labels alone don't reach. Forecasting the others is a count of unlabeled tasks."""
        first = next(moment.tally for moment in self.moments if not moment.tally.first_labels_missing)
        return [target for target in TARGETS if self.spent_for(target) > first.votes]

    def spent_for(self, target: float) -> float:
        for moment in self.moments:
            tally = moment.tally
            if not tally.first_labels_missing and reached(target, tally.labeled, tally.confidence, tally.variance):
                return tally.votes
        return math.inf


def outcomes(run: Run) -> Iterator[dict[str, object]]:
    end, about = run.moments[-1].tally.votes, {"kind": run.kind, "team": run.team}
    for target in run.targets():
        spent = run.spent_for(target)
        moment = run.halfway_to(min(spent, end))
        for question, with_votes in ((TO_TARGET, True), (f"{TO_TARGET}, from estimates alone", False)):
            started = time.process_time()
            need = run.forecast_at(moment, with_votes).labels_to_reach(target)
            row = {"question": question, "target": target, "seconds": time.process_time() - started}
            yield about | row | compare(need, spent - len(moment.votes))
    moment, later = run.halfway_to(end), run.halfway_to(1.5 * end).tally
    made, accuracy = run.forecast_at(moment), later.confidence / later.tasks
    yield about | {"question": "labels to settle"} | compare(made.labels_to_settle(), end - len(moment.votes))
    bought = made.accuracy_after(later.votes - len(moment.votes))
    row = {"error": abs(bought.expected - accuracy), "covered": bought.low <= accuracy <= bought.high, "reached": True}
    yield about | {"question": "accuracy after more labels (absolute error)"} | row


def compare(need: Labels, left: float) -> dict[str, object]:
    expected, low, high = (math.inf if n is None else n for n in (need.expected, need.low, need.high))
    return {
        "reached": left < math.inf,
        "said out of reach": expected == math.inf,
        "error": abs(expected / left - 1),
        "covered": low <= left <= high,
        "high over low": high / low if 0 < low < math.inf else math.inf,
    }


def runs(data: Path, repeats: int, seed: int) -> Iterator[Run]:
    rng = np.random.default_rng(seed)
    for _ in range(repeats):
        for team in TEAMS:
            for shares in CLASS_SHARES:
                yield Run.simulate(rng.choice(len(shares), rng.choice(N_TASKS), p=shares), None, team, rng)
    for dataset, team in zip(simulated_sets(data, seed), rng.permutation(len(TEAMS)), strict=False):
        yield Run.simulate(dataset.truth[:SAMPLE], dataset.features.iloc[:SAMPLE], TEAMS[team], rng)
    for dataset in crowd_sets(data):
        deep = rng.permutation(np.flatnonzero(dataset.votes.per_task >= MAX_LABELS))[:SAMPLE]
        for _ in range(repeats if len(deep) >= MIN_CROWD_TASKS else 0):
            project = Project(Project.of(dataset.votes, rng).answers[deep], dataset.votes.n_classes, rng)
            yield Run("real crowds", "real", MAX_LABELS, list(project.play()))


def report(rows: pd.DataFrame) -> None:
    print(f"Outcomes that were reached. A range claims {COVERAGE:.0%}. A wrong 'out of reach' is an infinite error.")
    figures = {"question": "size", "error": "median", "covered": "mean", "high over low": "median"}
    targets, done = rows[rows["question"] == TO_TARGET], rows[rows["reached"]]
    simulated = targets[targets["reached"] & (targets["kind"] != "real crowds")]
    groups = (done.groupby(["question", "kind"]), *(simulated.groupby(by) for by in ("question", "team", "target")))
    for group in groups:
        print(group.agg(figures).rename(columns={"question": "cases"}).round(3).to_string(), end="\n\n")
    print(pd.crosstab([targets["kind"], targets["reached"]], targets["said out of reach"]).to_string())
    print(
        f"\nCovered, targets never reached included:\n{targets.groupby('kind')['covered'].mean().round(3).to_string()}"
    )
    print(f"Milliseconds: median {1000 * targets['seconds'].median():.0f}, most {1000 * targets['seconds'].max():.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    report(pd.DataFrame(row for run in runs(args.data, args.repeats, args.seed) for row in outcomes(run)))


if __name__ == "__main__":
    main()
