"""Wrong labels at an equal budget, with and without routing, when simulated annotators work at an equal pace."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.project import Project
from relabel.policy import Policy
from relabel.routing import LIST_LENGTH, OpenTask, route
from relabel.simulation.annotators import HARD_SHARE, Team
from relabel.simulation.replay import accuracy
from relabel.votes import Ints
from relabel.window import MAX_GROWTH

N_TASKS = 600
N_ANNOTATORS = 8
LABELS_PER_TASK = 2.5
TEAMS = ("equal", "mixed", "mixed, hard tasks", "two experts", "specialists")
N_CLASSES = 4


def answers_of(team: str, truth: Ints, rng: np.random.Generator) -> Ints:
    """(T, A) what everyone would say."""
    annotator, true = np.meshgrid(np.arange(N_ANNOTATORS), truth)
    if team == "specialists":
        # Each can tell classes apart by one of two traits, and mostly guesses the other.
        known = 1 + annotator % 2
        return true ^ (known * (rng.random(true.shape) < 0.05)) ^ ((3 - known) * (rng.random(true.shape) < 0.35))
    fixed = {"equal": np.full(N_ANNOTATORS, 0.7), "two experts": np.where(np.arange(N_ANNOTATORS) < 2, 0.95, 0.6)}
    skill = fixed.get(team, Team.draw(N_ANNOTATORS, N_CLASSES, rng).skill)
    hard = rng.random((N_TASKS, 1)) < HARD_SHARE * ("hard" in team)
    return Team(skill, N_CLASSES).answer(annotator, true, rng, hard)


def play(answers: Ints, truth: Ints, routed: bool, seed: int) -> dict[str, float]:
    """Everyone casts one vote a round: the head of their list, or else the most wanted task that they can take."""
    policy = Policy(budget=round(LABELS_PER_TASK * N_TASKS))
    project = Project(answers, N_CLASSES, np.random.default_rng(seed), policy=policy)
    lists: dict[int, list[int]] = {}
    writes = idle = 0

    def from_queue(queue: list[int]) -> list[tuple[int, int]]:
        taken: dict[int, int] = {}
        for annotator in project.rng.permutation(N_ANNOTATORS).tolist():
            free = (task for task in queue if task not in taken and not project.seen[task, annotator])
            if (task := next(free, None)) is not None:
                taken[task] = annotator
        return list(taken.items())

    def from_lists(queue: list[int]) -> list[tuple[int, int]]:
        nonlocal lists, writes, idle
        # As in the service, an open task stays open until it has fallen well behind.
        size, listed = N_ANNOTATORS * LIST_LENGTH, {task for tasks in lists.values() for task in tasks}
        tasks = queue[:size] + [task for task in queue[size : MAX_GROWTH * size] if task in listed]
        window = [OpenTask(t, now.scores.proba[t], frozenset(np.flatnonzero(project.seen[t]).tolist())) for t in tasks]
        new = route(window, {annotator: now.scorer.confusion(annotator) for annotator in range(N_ANNOTATORS)}, lists)
        writes += sum(new[annotator] != lists.get(annotator, []) for annotator in new)
        idle += sum(not tasks for tasks in new.values()) * (len(queue) >= size)
        lists = {annotator: tasks[1:] for annotator, tasks in new.items()}
        return [(tasks[0], annotator) for annotator, tasks in new.items() if tasks]

    for now in project.play(from_lists if routed else from_queue):  # noqa: B007  from_lists reads it
        pass
    spent = len(now.votes)
    return {"wrong": 100 * (1 - accuracy(now.scores.proba, truth)), "writes": writes / spent, "idle": idle / spent}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, rows = np.random.default_rng(args.seed), []
    for team in TEAMS:
        for repeat in range(args.repeats):
            truth = rng.integers(N_CLASSES, size=N_TASKS)
            answers = answers_of(team, truth, rng)
            plain, routed = (play(answers, truth, routed, repeat) for routed in (False, True))
            rows.append({"team": team, "one queue": plain["wrong"], "gain": plain["wrong"] - routed["wrong"], **routed})
    by_team = pd.DataFrame(rows).rename(columns={"wrong": "routed"}).groupby("team", sort=False)
    table = by_team.mean().assign(error=by_team["gain"].sem())
    print("Percent of labels wrong, the gain in points and its standard error; list changes and idle turns per vote")
    print(table[["one queue", "routed", "gain", "error", "writes", "idle"]].round(2).to_string())


if __name__ == "__main__":
    main()
