"""Simulated annotators take turns on a real project until it has nothing left for them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from relabel.simulation.annotators import Team
from relabel.votes import Ints
from relabel_backend.demo.people import SimulatedAnnotator

QUIET_SECONDS = 8.0  # with no task for anyone: long enough for a last refit to reopen some
BASELINE_RUNS = 200


@dataclass(frozen=True)
class Turn:
    annotator: SimulatedAnnotator
    submitted: int | None  # task ids
    served: int | None


def take_turns(
    people: Sequence[SimulatedAnnotator],
    team: Team,
    project: int,
    truth: Mapping[int, int],
    classes: Sequence[str],
    pace: float,
    rng: np.random.Generator,
    on_turn: Callable[[Turn], None],
) -> None:
    """Each submits the task that they hold, takes the next at once and keeps it until their next turn.

    `pace` is turns a second, for all together. Someone who is told "no more tasks" asks again at their next turn.
    """
    held: dict[int, int | None] = dict.fromkeys(range(len(people)))
    next_turn = last_work = time.monotonic()
    while any(held.values()) or time.monotonic() - last_work < QUIET_SECONDS:
        for code, person in enumerate(people):
            time.sleep(max(next_turn - time.monotonic(), 0))
            # A turn that ran late is made up for, but not by a burst.
            next_turn = max(next_turn, time.monotonic() - 1 / pace) + 1 / pace
            submitted = held[code]
            if submitted is not None:
                person.submit(submitted, classes[team.answer(np.array([code]), np.array([truth[submitted]]), rng)[0]])
                last_work = time.monotonic()
            task = person.next_task(project)
            held[code] = task["id"] if task else None
            on_turn(Turn(person, submitted, held[code]))


def wrong_at_overlap(team: Team, truth: Ints, overlap: int, rng: np.random.Generator) -> float:
    """How many labels a majority of `overlap` votes from this team gets wrong, on average. A tie is a fair draw."""
    many = np.tile(truth, BASELINE_RUNS)
    counts = team.vote(many, overlap, rng).counts
    majority = (counts + rng.random(counts.shape) / 2).argmax(axis=1)
    return float((majority != many).sum() / BASELINE_RUNS)
