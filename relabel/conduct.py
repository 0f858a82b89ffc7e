"""Who is guessing, who is getting worse, and each annotator's accuracy over time.

An annotator knows the answer with some probability, their care, and else answers from habit. Every judgment compares
likelihoods of their votes, given what the other votes say. Unlike a share of agreeing votes, a likelihood isn't biased
by asking again exactly where votes disagree, and a ratio of two may be looked at as often as one likes.

C is the number of levels of care.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logsumexp, xlogy

from relabel.errors import RelabelError
from relabel.live import Scorer
from relabel.numerics import normalize, softmax
from relabel.votes import Bools, Floats, Ints, Votes

FALSE_ALARMS = 0.05  # The share of honest teams in which anyone is ever flagged, at most

CARE = (np.arange(20) + 0.5) / 20  # Finer levels would take thousands of votes to tell apart.
LEAST_HONEST_CARE = 0.1  # 55% right on two classes
CARE_SPREAD = 0.1  # An honest annotator is likely to be within about this of some teammate,
STRANGERS = 1.5  # but may be unlike them all: that chance weighs as much as this many teammates.
LEAST_DROP = 0.2  # In care: 10 points of accuracy on two classes. Less isn't worth a manager's attention.
STRAY = 0.1  # Of an honest annotator's slips fall on any class, whatever their habit.
MIN_MISSES = 5  # Someone who is hardly ever contradicted isn't guessing: the tasks may all be of one class.
SAME_ANSWER = 0.95  # From this share of one class, the flag says so.

# Repeats fall on tasks that are hard for everyone, and more so as a project goes on. So votes are compared within
# kinds: by their turn on the task (the fourth and later together) and by the third of the project that they fall in.
TURNS, PERIODS = 4, 3
EASE = np.linspace(0.2, 1, 9)  # The part of their care that annotators may keep on a kind of vote
EASE_ROUNDS = 2  # Care and ease are fitted in turn. The second round hardly moves them.

STRETCHES = 24  # Of each annotator's votes. A change is looked for between any two.
TREND_POINTS = (1, 2, 3, 4, 6, 8)  # Each divides the stretches evenly.
VOTES_PER_POINT = 25  # Fewer would show only noise.
USUAL_VOTES = 25  # What their whole record weighs in each point of a trend
MAX_PEERS = 8  # Other votes that judge a vote. More add little, and would make the work quadratic.
CHUNK = 50_000  # Votes judged at once, which bounds the memory


@dataclass(frozen=True)
class Flag:
    kind: Literal["guessing", "getting worse"]
    sentence: str


@dataclass(frozen=True)
class Conduct:
    trend: tuple[float, ...] = ()  # Accuracy on ordinary tasks in up to 8 equal runs of their votes, oldest first
    flag: Flag | None = None


def beliefs_without_each_vote(scorer: Scorer, votes: Votes, context: Floats, gold: Ints | None = None) -> Floats:
    """(V, K) the class probabilities of each vote's task, had that vote not been cast. Arguments as for `score`."""
    by_task, first = np.argsort(votes.task, kind="stable"), np.cumsum(votes.per_task) - votes.per_task
    turn, beliefs = _turns(votes.task), np.empty((len(votes), votes.n_classes))
    for start in range(0, len(votes), CHUNK):
        rows = slice(start, start + CHUNK)
        task = votes.task[rows]
        # Each vote becomes a task of its own, which holds the votes that follow it, going round.
        n = votes.per_task[task]
        own, step = np.nonzero(np.arange(1, MAX_PEERS + 1) < n[:, None])
        peer = by_task[first[task[own]] + (turn[rows][own] + step + 1) % n[own]]
        peers = Votes(own, votes.annotator[peer], votes.label[peer], len(task), votes.n_annotators, votes.n_classes)
        beliefs[rows] = scorer.score(peers, context[task], None if gold is None else gold[task]).proba
    return beliefs


def review(votes: Votes, beliefs: Floats, false_alarms: float = FALSE_ALARMS) -> list[Conduct]:
    """One entry per annotator code, from votes in time order and `beliefs_without_each_vote`.

    To review several questions of one project, divide `false_alarms` among them.
    """
    if beliefs.shape != (len(votes), votes.n_classes):
        raise RelabelError(
            f"The beliefs have shape {beliefs.shape}, for {len(votes):,} votes and {votes.n_classes} classes. "
            "Pass one row per vote, from beliefs_without_each_vote."
        )
    if votes.n_classes < 2 or len(votes) == 0:
        return [Conduct()] * votes.n_annotators
    ease, alone = _ease(votes, beliefs), votes.per_task[votes.task] == 1
    rows = np.split(np.argsort(votes.annotator, kind="stable"), np.cumsum(votes.per_annotator)[:-1])
    records = {a: _record(votes.label[r], beliefs[r], ease[r], alone[r]) for a, r in enumerate(rows) if len(r)}
    # By Ville's inequality, a likelihood ratio ever passes 1 / a with a chance of at most a, which the team shares.
    needed = np.log(len(records) / false_alarms)
    care = {annotator: softmax(record.total) for annotator, record in records.items()}
    team = np.sum(list(care.values()), axis=0)

    def flag_for(annotator: int, record: _Record) -> Flag | None:
        return _guessing(record, team - care[annotator], needed) or _getting_worse(record, needed)

    conduct = [Conduct()] * votes.n_annotators
    for annotator, record in records.items():
        # Setting lone votes apart allows for a batch of one class, but misleads while repeats favour votes for a rare
        # class. So a flag must also stand with all votes treated alike.
        own, flag = rows[annotator], flag_for(annotator, record)
        if flag and not flag_for(annotator, _record(votes.label[own], beliefs[own], ease[own], None)):
            flag = None
        conduct[annotator] = Conduct(_trend(record), flag)
    return conduct


@dataclass(frozen=True, eq=False)
class _Record:
    """How well each level of care explains one annotator's votes."""

    answers: Ints  # (K,) how often they chose each class
    misses: int  # Votes against the likeliest class
    fit: Floats  # (STRETCHES, C) log likelihood
    accuracy: Floats  # (C,) what each level means, with their habit

    @property
    def n_votes(self) -> int:
        return int(self.answers.sum())

    @property
    def total(self) -> Floats:
        return np.asarray(self.fit.sum(axis=0))


def _record(label: Ints, beliefs: Floats, ease: Floats, alone: Bools | None) -> _Record:
    """From one annotator's votes in time order. `alone` marks those with no other vote on their task."""
    n, n_classes = beliefs.shape
    answers = np.bincount(label, minlength=n_classes)
    # (C, K) the answers that are left once those given with care are taken out
    habit = (1 - STRAY) * normalize((answers - CARE[:, None] * (ease @ beliefs)).clip(0)) + STRAY / n_classes
    from_habit, support = habit.T[label], beliefs[np.arange(n), label]
    misses = int(np.count_nonzero(support < beliefs.max(axis=1)))
    if alone is not None and alone.any():
        # Their tasks may hold another mix of classes than the project. That alone must count for nothing.
        mix = (answers + 1 / n) / (beliefs[alone].mean(axis=0) + 1 / n)
        support[alone] *= mix[label[alone]] / (beliefs[alone] @ mix)
        from_habit[alone] = answers[label[alone], None] / n
    care = ease[:, None] * CARE
    so_far = np.vstack([np.zeros(len(CARE)), np.log(care * support[:, None] + (1 - care) * from_habit).cumsum(axis=0)])
    fit = np.diff(so_far[np.arange(STRETCHES + 1) * n // STRETCHES], axis=0)
    return _Record(answers, misses, fit, CARE + (1 - CARE) * (habit @ beliefs.mean(axis=0)))


def _ease(votes: Votes, beliefs: Floats) -> Floats:
    """(V,) the part of their care that the whole team keeps on this kind of vote. First votes are the yardstick."""
    from_habit = normalize(votes.counts.sum(axis=0))[votes.label]
    lead = beliefs[np.arange(len(votes)), votes.label] - from_habit
    turn = np.minimum(_turns(votes.task), TURNS - 1)
    kind = turn * PERIODS + np.arange(len(votes)) * PERIODS // len(votes)

    def factor(group: Ints, levels: Floats, other: Floats) -> Floats:
        fit = np.column_stack([np.bincount(group, np.log(from_habit + level * other * lead)) for level in levels])
        return np.asarray((softmax(fit.astype(float)) @ levels)[group])

    ease: Floats = np.ones(len(votes))
    for _ in range(EASE_ROUNDS):
        ease = np.where(turn == 0, 1, factor(kind, EASE, factor(votes.annotator, CARE, ease)))
    return ease


def _guessing(record: _Record, teammates: Floats, needed: float) -> Flag | None:
    """Habit alone against honest work. `teammates` is (C,), how many of them are at each level of care."""
    honest = CARE > LEAST_HONEST_CARE
    near = normalize(np.exp(-0.5 * ((CARE[:, None] - CARE) / CARE_SPREAD) ** 2) * honest)
    prior = normalize((teammates * honest) @ near + STRANGERS * normalize(CARE * honest))
    n, shares = record.n_votes, normalize(record.answers)
    if record.misses < MIN_MISSES or xlogy(record.answers, shares).sum() - logsumexp(record.total, b=prior) < needed:
        return None
    if shares.max() >= SAME_ANSWER:
        return Flag("guessing", f"Gave the same answer on {record.answers.max():,} of {n:,} tasks, right or wrong.")
    return Flag("guessing", f"Over {n:,} tasks, their answers are about as good as guesses, or worse.")


def _getting_worse(record: _Record, needed: float) -> Flag | None:
    """One drop in care, at any time and of any size that matters, against steady work."""
    before, total = record.fit.cumsum(axis=0)[:-1], record.total
    high, low = np.nonzero(np.round(CARE[:, None] - CARE, 6) >= LEAST_DROP)
    dropped = before[:, high] + (total - before)[:, low]  # (STRETCHES - 1, pairs of levels)
    if logsumexp(dropped, b=1 / dropped.size) - logsumexp(total, b=1 / len(total)) < needed:
        return None
    stretch = int(logsumexp(dropped, axis=1).argmax())
    then, now = softmax(dropped[stretch]) @ record.accuracy[np.column_stack([high, low])]
    lately = record.n_votes - (stretch + 1) * record.n_votes // STRETCHES
    return Flag("getting worse", f"Fell from about {then:.0%} right to {now:.0%} on their last {lately:,} tasks.")


def _trend(record: _Record) -> tuple[float, ...]:
    points = max(p for p in TREND_POINTS if p == 1 or p * VOTES_PER_POINT <= record.n_votes)
    # A run in which few votes could be checked shows their usual accuracy, not the middle of the scale.
    runs = record.fit.reshape(points, -1, len(CARE)).sum(axis=1) + record.total * min(USUAL_VOTES / record.n_votes, 1)
    return tuple((softmax(runs) @ record.accuracy).tolist())


def _turns(group: Ints) -> Ints:
    """(V,) how many earlier entries are in the same group."""
    order = np.argsort(group, kind="stable")
    turn = np.empty(len(group), dtype=np.int64)
    turn[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return turn
