"""Replay a finished project with fewer of its votes, to see what Relabel would have spent for the same labels."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from relabel.errors import RelabelError
from relabel.formats.form import Answer, Data, Form
from relabel.questions.fitted import refit
from relabel.questions.labels import Labels
from relabel.questions.poll import Ballot, Key, in_order
from relabel.simulation.replay import replay, shuffled_turns
from relabel.votes import Floats, Votes

# Without the truth, sameness is all that can be counted. At this level accuracy can't differ by more than a point.
SAME_SHARE = 0.99
MIN_OVERLAPPED_TASKS = 30  # With fewer, the result says more about the shuffle than about the project.
ROUNDS = 20  # Each is a refit. The saving is found to a twentieth of the repeats, rounded against Relabel.
MAX_ROUNDS = 30  # Past these, only the few tasks with very many votes have any left.
MAX_EVEN_ROUNDS = 5
BY_PRIORITY, EVENLY = "Relabel's choice of tasks", "the same overlap for every task"


@dataclass(frozen=True, eq=False)
class Replay:
    n_votes: int
    spent: int  # The fewest votes from which on the labels stay the same on SAME_SHARE of the tasks
    labels: Labels  # With that many votes
    curves: pd.DataFrame  # way, votes, same (the share of tasks whose label is the one from all votes)

    @property
    def sentence(self) -> str:
        if self.spent == self.n_votes:
            return f"Relabel would have needed all {self.n_votes:,} votes to reach the same labels: it saves none here."
        saved = math.floor(100 * (1 - self.spent / self.n_votes))
        return (
            f"Relabel would have spent {self.spent:,} of these {self.n_votes:,} votes, {saved}% fewer, and given "
            f"at least {SAME_SHARE:.0%} of the tasks the label that it gives them with all votes."
        )


@dataclass(frozen=True, eq=False)
class Recording:
    """All votes of a project, to be revealed in a random order within each task."""

    form: Form
    tasks: Mapping[Key, Data]
    ballots: list[Ballot]
    evidence: list[Ballot]
    features: pd.DataFrame | None = None
    seed: int = 0

    def by_priority(self, round_share: float) -> Iterator[Labels]:
        """After one vote per task, and after each round in which that share of the tasks gets one more."""
        played: list[Labels] = []

        def play(votes: Votes) -> tuple[Floats, Floats]:
            played.append(self.weigh(votes))
            return played[-1].confidence, played[-1].priority

        for _ in replay(self.pool(), play, self.seed, round_share):
            yield played.pop()

    def evenly(self, overlap: int) -> Votes:
        pool = self.pool()
        return pool.select(shuffled_turns(pool, np.random.default_rng(self.seed)) < overlap)

    def pool(self) -> Votes:
        """A vote's label is the number of its ballot."""
        row = {task: position for position, task in enumerate(self.tasks)}
        task = np.array([row[task] for task, _, _ in self.ballots], dtype=np.int64)
        annotator, names = pd.factorize(pd.Series([annotator for _, annotator, _ in self.ballots], dtype=object))
        return Votes(task, annotator, np.arange(len(task)), len(row), len(names), len(task))

    def cast(self, votes: Votes) -> list[Ballot]:
        return [self.ballots[number] for number in votes.label.tolist()]

    def weigh(self, votes: Votes) -> Labels:
        ballots = self.cast(votes)
        fitted = refit(self.form, self.tasks, ballots, None, self.evidence, seed=self.seed, features=self.features)
        return fitted.score(self.tasks, ballots, None, self.evidence)


def replay_project(recording: Recording, on_progress: Callable[[int], None] = lambda _: None) -> Replay:
    """Relabel chooses each round's tasks from the votes revealed so far. `on_progress` hears how many those are."""
    ballots = sorted(recording.ballots, key=lambda ballot: (in_order(ballot[0]), in_order(ballot[1])))
    tasks = {task: recording.tasks[task] for task, _, _ in ballots}
    recording = Recording(recording.form, tasks, ballots, recording.evidence, recording.features, recording.seed)
    pool = recording.pool()
    if (n_overlapped := int(np.count_nonzero(pool.per_task > 1))) < MIN_OVERLAPPED_TASKS:
        raise RelabelError(
            f"Only {n_overlapped} tasks have votes from several annotators, and a replay needs {MIN_OVERLAPPED_TASKS}. "
            "Give a project with more overlap, or try `relabel simulate`."
        )
    final = recording.weigh(pool)
    rows, enough = [], None
    for labels in islice(recording.by_priority((len(pool) - len(tasks)) / len(tasks) / ROUNDS), MAX_ROUNDS):
        rows.append((BY_PRIORITY, int(labels.n_votes.sum()), same_share(labels.label, final.label)))
        enough = (enough or labels) if rows[-1][2] >= SAME_SHARE else None
        on_progress(rows[-1][1])
    for overlap in np.unique(np.geomspace(1, pool.per_task.max(), MAX_EVEN_ROUNDS + 1).round())[:-1]:
        votes = recording.evenly(int(overlap))
        rows.append((EVENLY, len(votes), same_share(recording.weigh(votes).label, final.label)))
    curves = pd.DataFrame(
        [*rows, (BY_PRIORITY, len(pool), 1.0), (EVENLY, len(pool), 1.0)], columns=["way", "votes", "same"]
    )
    enough = enough or final
    return Replay(len(pool), int(enough.n_votes.sum()), enough, curves)


def same_share(labels: list[Answer | None], others: list[Answer | None]) -> float:
    return sum(label == other for label, other in zip(labels, others, strict=True)) / len(labels)
