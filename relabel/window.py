"""Which few tasks are open now. Each opening costs Label Studio two slow writes, so only a window of them can be.

Label Studio doesn't show who holds which task. The window is therefore sized for the worst case, in which every
annotator holds one.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

MIN_SLACK = 8  # tasks beyond one per annotator, however slow the team
SLACK_SECONDS = 5.0  # of work at the team's pace: several times what a top-up takes
COVER_SECONDS = 2.0  # the same for one annotator's own choice of tasks: one top-up
MAX_OUTSIDERS = 16  # accounts that haven't labeled yet, for whom tasks are kept ready
MIN_STANDBY = 2  # and for people who have no account yet

# Swapping one open task for another costs three writes, so a challenger has to be clearly better.
INCUMBENT_BONUS = 1.5
MAX_GROWTH = 2  # An open task that slips out of the top may stay until the window is this many times its size.

# Every refit shifts every rank a little. Following them all would cost a write per open task, so each label earns part
# of a write for the most misplaced. A new policy may reorder the whole window.
CREDIT_PER_LABEL = 0.3
FULL_CREDIT = 30.0

# For each next task, Label Studio looks at every locked one ahead of it, at 3 ms each. From a team of this size on,
# first labels that people hold are worth a write that takes them out of the way.
CROWDED_TEAM = 10
ROUNDS_HELD = 3  # A task that is still open after everyone has labeled this many is taken for not held.

TAB_SCORES = 0.1  # Scores below this are shared out among the annotators' tabs.
MAX_TABS = 200

MIN_PATIENCE_SECONDS = 120.0
FIRST_PATIENCE_SECONDS = 1800.0  # until it is known what a label takes
PATIENCE_IN_LABELS = 5  # A task is taken for abandoned once it has waited this many times what a label takes.


@dataclass(frozen=True)
class Team:
    members: frozenset[int] = frozenset()  # everyone who has labeled here lately
    working: frozenset[int] = frozenset()  # those of them who were there at the last label
    outsiders: int = 0  # other accounts, which could join
    pace: float = 0.0  # labels a second, all together
    last_label_at: float = 0.0
    per_tab: int = 0  # tasks that each member's own tab needs, where tasks are routed
    seconds_per_label: float | None = None  # what one person takes
    is_away: bool = False  # Nobody has labeled for a while, so anyone may be the next to come.

    @property
    def heads(self) -> int:
        """How many people may each hold a task."""
        return len(self.members) + min(self.outsiders, MAX_OUTSIDERS)

    @property
    def window_size(self) -> int:
        return max(self.heads, self.per_tab * len(self.members)) + max(MIN_SLACK, math.ceil(self.pace * SLACK_SECONDS))

    @property
    def cover(self) -> int:
        """How many open tasks each member must be able to take, so that one is left when the others hold theirs."""
        return len(self.members) + 2 + math.ceil(self.pace * COVER_SECONDS)

    @property
    def standby(self) -> int:
        return max(MIN_STANDBY, min(self.outsiders, MAX_OUTSIDERS))

    @property
    def patience(self) -> float:
        if self.seconds_per_label is None:
            return FIRST_PATIENCE_SECONDS
        return max(MIN_PATIENCE_SECONDS, PATIENCE_IN_LABELS * self.seconds_per_label)


def seen_by_all(seen_by: frozenset[int], people: frozenset[int]) -> bool:
    return bool(people) and people <= seen_by


class Lane(IntEnum):
    """The queue serves these in order."""

    EARLY = 0
    FIRST_LABEL = 1
    REPEAT = 2


@dataclass(frozen=True)
class Candidate:
    task: int
    rank: float  # higher is asked first
    seen_by: frozenset[int] = frozenset()
    lane: Lane | None = None  # where it is open now, if it is


def choose(
    candidates: Iterable[Candidate], first_labels: Sequence[Candidate], team: Team, room: int, early: int = 0
) -> dict[int, Lane]:
    """The candidates to have open, at most `room` of them, and up to `early` of those ahead of first labels.

    `first_labels` is the head of the queue of unlabeled tasks. They are open anyway, so they take no room, and while
    they last they keep everyone busy.
    """
    # Tasks that someone at work can take come first: the last of the budget must not wait for a person who went home.
    ranked = sorted(candidates, key=lambda c: (seen_by_all(c.seen_by, team.working), -_worth(c), c.task))
    takeable = [c for c in ranked if not seen_by_all(c.seen_by, team.members)]
    chosen: dict[int, Lane] = {}

    def take(pool: Iterable[Candidate], count: int, lane: Lane = Lane.REPEAT) -> None:
        fresh = [c.task for c in pool if c.task not in chosen]
        chosen.update(dict.fromkeys(fresh[: max(min(count, room - len(chosen)), 0)], lane))

    def cover(count: int) -> None:
        for member in sorted(team.members, key=lambda member: (member not in team.working, member)):
            new_to_them = [c for c in takeable if member not in c.seen_by]
            covered = sum(c.task in chosen for c in new_to_them) + sum(member not in c.seen_by for c in first_labels)
            take(new_to_them, count - covered)

    if first_labels:
        take(sorted(takeable, key=lambda c: c.lane != Lane.EARLY), min(early, team.window_size), Lane.EARLY)
    if team.is_away and not first_labels:
        take(takeable, 1)
        cover(1)  # However little room there is, whoever comes back first must find a task.
    take(takeable, team.window_size - len(first_labels) - len(chosen))
    cover(team.cover)
    take((c for c in takeable if c.lane is not None), MAX_GROWTH * team.window_size - len(chosen))
    # A newcomer becomes known only by labeling something, so a few tasks that the team has exhausted stay on offer.
    take((c for c in ranked if seen_by_all(c.seen_by, team.members)), team.standby - len(first_labels) - len(chosen))
    return chosen


def _worth(candidate: Candidate) -> float:
    whole, fraction = divmod(candidate.rank, 1)
    return whole * INCUMBENT_BONUS + fraction * (1 if candidate.lane is None else INCUMBENT_BONUS)


def score(lane: Lane, rank: float) -> float:
    """The prediction score for Label Studio, which serves the lowest first and drops any outside [0, 1].

    It depends on no other task, so one task enters the window without moving the rest.
    """
    return TAB_SCORES + (lane + 1 / (1 + rank)) / len(Lane) * (0.999 - TAB_SCORES)


def tab_range(tab: int) -> tuple[float, float]:
    """The scores that put a task into the tab with this number. Its filter then never has to change."""
    width = TAB_SCORES / MAX_TABS
    return round(tab * width, 6), round((tab + 1) * width, 6)


def tab_score(tab: int, turn: int) -> float:
    """Inside the tab's range, and higher for each task that is put there later."""
    low, high = tab_range(tab)
    return low + (high - low) * (0.05 + 0.9 * turn / (turn + 1000))


def misplaced(placed: Mapping[int, float], wanted: Mapping[int, float]) -> list[int]:
    """The tasks of one lane whose `placed` rank puts them out of their `wanted` order, the worst first."""

    def inversions(task: int) -> float:
        return sum(
            abs(wanted[task] - wanted[other])
            for other in placed
            if wanted[task] != wanted[other] and (wanted[task] - wanted[other]) * (placed[task] - placed[other]) <= 0
        )

    harm = {task: inversions(task) for task in placed if placed[task] != wanted[task]}
    return sorted((task for task in harm if harm[task]), key=lambda task: -harm[task])


def rank_at_the_back(spent: int) -> float:
    """Behind the other first labels, and further with each label spent, so that it also tells when it was given."""
    return 1e-6 / (1 + max(spent, 0))


def shuffled_rank(task: int) -> float:
    """A fixed, scattered order for first labels: an import sorted by class then shows every class from the start."""
    return task * (math.sqrt(5) - 1) / 2 % 1
