"""How often the audit's lower bound holds on real crowds, and how well an audit corrects the running estimate."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, as_table, crowd_sets
from benchmarks.project import Moment, Project
from relabel.api import aggregate
from relabel.audit import certify, draw_positions
from relabel.correction import Correction
from relabel.simulation.annotators import Team
from relabel.votes import NO_LABEL

N_AUDITED = 100
DRAWS = 4000
MAX_TASKS = 2000  # Of a set, in the projects that go on after an audit
AUDIT_AT = 1.5  # Labels per task
SHARED_MISTAKES = (0.0, 0.03, 0.15)  # Shares of tasks that a whole simulated team takes for another class


def bounds(dataset: Dataset) -> dict[str, object]:
    """The population is the tasks whose truth is known, and that truth stands in for the expert."""
    known = np.flatnonzero(dataset.truth != NO_LABEL)
    result = aggregate(as_table(dataset.votes))
    right = result.labels[known].to_numpy() == dataset.truth[known]
    issue = cache(certify)
    samples = (right[draw_positions(len(right), N_AUDITED, seed)] for seed in range(DRAWS))
    lower = np.array([issue(int(sample.sum()), len(sample), len(right)).lower for sample in samples])
    return {
        "set": dataset.name,
        "right": right.mean(),
        "claimed": result.confidence[known].mean(),
        "bound holds": (lower <= right.mean()).mean(),
        "below truth by": right.mean() - lower.mean(),
    }


def correction(dataset: Dataset, rng: np.random.Generator) -> dict[str, object]:
    """Audit a project early, follow it to its end, and audit it again. Each figure is an estimate less the truth."""
    known = np.flatnonzero(dataset.truth != NO_LABEL)[:MAX_TASKS]
    truth, gold = dataset.truth[known], np.full(len(known), NO_LABEL)
    answers = Project.of(dataset.votes, rng).answers[known]
    moments = Project(answers, dataset.votes.n_classes, rng, gold=gold).play()

    def audit(moment: Moment) -> Correction:
        sample = draw_positions(len(truth), N_AUDITED, int(rng.integers(2**32)))
        gold[sample] = truth[sample]
        n_right = np.count_nonzero(moment.scores.label[sample] == truth[sample])
        return Correction(float(moment.scores.confidence[sample].mean()), n_right, len(sample))

    def errors(when: str, moment: Moment, corrector: Correction) -> dict[str, float]:
        scores = moment.scorer.score(moment.votes, moment.context, gold)
        right, estimate = (scores.label == truth).mean(), scores.confidence.mean()
        return {f"{when}: model": estimate - right, f"{when}: corrected": corrector.apply(estimate, len(truth)) - right}

    early = next(moment for moment in moments if len(moment.votes) >= AUDIT_AT * len(truth))
    first = audit(early)
    row = {"set": dataset.name} | errors("early", early, first)
    *_, end = moments
    row |= errors("carried on", end, first)
    return row | errors("again", end, audit(end))


def simulated(rng: np.random.Generator) -> Iterator[Dataset]:
    for share in SHARED_MISTAKES:
        truth = rng.integers(3, size=1000)
        perceived = (truth + (rng.random(len(truth)) < share)) % 3
        votes = Team.draw(10, 3, rng).vote(perceived, 10, rng)
        yield Dataset(f"simulated, {share:.0%} shared mistakes", votes, truth, None)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"{title}\n{(100 * table).round(1).to_string()}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    crowds, rng = list(crowd_sets(args.data)), np.random.default_rng(args.seed)
    show(f"Audits of {N_AUDITED} tasks, in percent", pd.DataFrame(map(bounds, crowds)).set_index("set"))
    real = pd.DataFrame(correction(dataset, rng) for dataset in crowds * args.repeats).set_index("set")
    made = pd.DataFrame(correction(d, rng) for _ in range(4 * args.repeats) for d in simulated(rng)).set_index("set")
    rows = pd.concat([real, made, real.rename(index=lambda _: "all real crowds")])
    show("Estimate less truth, in points", rows.groupby("set", sort=False).mean())
    show("The same without its sign", rows.abs().groupby("set", sort=False).mean().tail(len(SHARED_MISTAKES) + 1))


if __name__ == "__main__":
    main()
