"""False alarms and detections of the annotator flags, in simulated projects that a manager looks at again and again."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.project import Moment, Project
from relabel.conduct import beliefs_without_each_vote, review
from relabel.simulation.annotators import HARD_SHARE, Team
from relabel.votes import NO_LABEL, Ints

N_TASKS = 1000
ROUNDS_PER_LOOK = 5  # A look every 200 votes
LABELS_PER_TASK = 4  # At most, on average
CLASS_SHARES = {"2 classes": (0.5, 0.5), "2 classes, 9 to 1": (0.9, 0.1), "5 classes": (0.2,) * 5}
SIZES = (4, 8, 25)
GOOD_SKILL = (0.8, 0.97)
CHANGE_AT = 1200  # Votes in the project when the suspect gets worse, and when a latecomer joins
FAULTS = {
    "guesses at random": "guessing",
    "always clicks the commonest": "guessing",
    "starts to guess": "getting worse",
    "loses half their lead": "getting worse",
}


@dataclass(frozen=True)
class Case:
    classes: str
    size: int
    good: bool  # Skill in GOOD_SKILL, not the mixed skill of the other benchmarks
    hard: bool
    fault: str | None  # Of annotator 0. An honest team has a latecomer instead, who only ever sees doubtful tasks.


def looks(case: Case, rng: np.random.Generator) -> Iterator[Moment]:
    shares = CLASS_SHARES[case.classes]
    k, guess = len(shares), 1 / len(shares)
    truth, hard = rng.choice(k, N_TASKS, p=shares), rng.random(N_TASKS) < HARD_SHARE * case.hard
    skill = rng.uniform(*GOOD_SKILL, case.size) if case.good else Team.draw(case.size, k, rng).skill

    def answers(accuracy: float) -> Ints:
        return Team(np.array([accuracy]), k).answer(np.zeros(N_TASKS, dtype=int), truth, rng, hard)

    table = np.column_stack([answers(accuracy) for accuracy in skill])
    usual, random = table[:, 0].copy(), answers(guess)
    table[:, 0], later = {
        None: (NO_LABEL, usual),
        "guesses at random": (random, random),
        "always clicks the commonest": (0, 0),
        "starts to guess": (usual, random),
        "loses half their lead": (usual, answers((skill[0] + guess) / 2)),
    }[case.fault]
    for step, moment in enumerate(Project(table, k, rng).play()):
        if len(moment.votes) >= CHANGE_AT:
            table[:, 0] = later
        if step and step % ROUNDS_PER_LOOK == 0:
            yield moment
        if len(moment.votes) >= LABELS_PER_TASK * N_TASKS:
            return


def watch(case: Case, moments: Iterator[Moment]) -> dict[str, object]:
    alarms, caught_after = set(), np.nan
    for moment in moments:
        votes = moment.votes
        for annotator, conduct in enumerate(
            review(votes, beliefs_without_each_vote(moment.scorer, votes, moment.context))
        ):
            if conduct.flag and (annotator or not case.fault):
                alarms.add(conduct.flag.kind)
            elif conduct.flag and np.isnan(caught_after):
                since = CHANGE_AT if FAULTS[str(case.fault)] == "getting worse" else 0
                caught_after = np.count_nonzero(votes.annotator[since:] == 0) or np.nan
    return vars(case) | {"false alarm": bool(alarms), "kinds": " ".join(alarms), "caught after": caught_after}


def cases(repeats: int) -> Iterator[Case]:
    teams = [(classes, size, good) for classes in CLASS_SHARES for size in SIZES for good in (False, True)]
    for repeat in range(repeats):
        yield from (Case(*team, hard, None) for team in teams for hard in (False, True))
        yield from (Case(*team, repeat % 2 == 1, fault) for team in teams if team[1] == 8 for fault in FAULTS)


def report(rows: pd.DataFrame) -> None:
    honest, faulty = rows[rows["fault"].isna()], rows[rows["fault"].notna()]
    print(f"Honest teams with any flag at any look: {honest['false alarm'].sum()} of {len(honest)}")
    for column in ("classes", "size", "good", "hard"):
        print(honest.groupby(column)["false alarm"].agg(["sum", "size"]).to_string(header=False))
    print(f"Teams with a suspect in which someone else was flagged: {faulty['false alarm'].sum()} of {len(faulty)}")
    caught = faulty.groupby(["fault", "good"])["caught after"].agg(caught="count", of="size", median_votes="median")
    print(caught.to_string())
    print(faulty.pivot_table("caught after", "fault", "classes", aggfunc="count").to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    report(pd.DataFrame(watch(case, looks(case, rng)) for case in cases(args.repeats)))


if __name__ == "__main__":
    main()
