"""Who is guessing, who is getting worse, and each annotator's accuracy over time.

An annotator knows the answer with some probability, their `care`, and else answers from habit. Every judgment is a
likelihood of their votes, given what the other votes say. Unlike a share of agreeing votes, a likelihood isn't biased
by asking again exactly where votes disagree.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from relabel.errors import RelabelError
from relabel.live import Scorer
from relabel.numerics import normalize, softmax
from relabel.votes import Floats, Ints, Votes

FALSE_ALARMS = 0.05  # The share of honest teams in which anyone is ever flagged
CARE = np.linspace(0, 0.95, 20)
LEAST_HONEST_CARE = 0.1  # 55% right on two classes
LEAST_DROP = 0.2  # In care: 10 points of accuracy on two classes
STRAY = 0.1  # Of an honest annotator's slips fall on any class, whatever their habit.
STRETCHES = 24  # Of each annotator's votes. A change is looked for between any two.
TREND_POINTS = (1, 2, 3, 4, 6, 8)  # Each divides the stretches evenly.
VOTES_PER_POINT = 25
MAX_PEERS = 8  # Other votes that judge a vote. More add little, and would make the work quadratic.
CHUNK = 50_000  # Votes judged at once, which bounds the memory


@dataclass(frozen=True)
class Flag:
    kind: Literal["guessing", "getting worse"]
    sentence: str


@dataclass(frozen=True)
class Conduct:
    trend: tuple[float, ...] = ()  # Accuracy in up to 8 equal runs of their votes, oldest first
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
    needed = np.log(np.count_nonzero(votes.per_annotator) / false_alarms)
    rows = np.split(np.argsort(votes.annotator, kind="stable"), np.cumsum(votes.per_annotator)[:-1])
    return [_review_one(votes.label[own], beliefs[own], needed) if len(own) else Conduct() for own in rows]


def _review_one(label: Ints, beliefs: Floats, needed: float) -> Conduct:
    n, k = beliefs.shape
    answers, classes = np.bincount(label, minlength=k) / n, beliefs.mean(axis=0)
    habit = (1 - STRAY) * normalize((answers - CARE[:, None] * classes).clip(0)) + STRAY / k
    each = np.log(CARE * beliefs[np.arange(n), label, None] + (1 - CARE) * habit.T[label])
    fit = np.zeros((STRETCHES, len(CARE)))
    np.add.at(fit, np.arange(n) * STRETCHES // n, each)
    accuracy, total = CARE + (1 - CARE) * (habit @ classes), fit.sum(axis=0)
    points = max(p for p in TREND_POINTS if p == 1 or p * VOTES_PER_POINT <= n)
    trend = tuple((softmax(fit.reshape(points, -1, len(CARE)).sum(axis=1)) @ accuracy).tolist())
    honest = total[CARE >= LEAST_HONEST_CARE - 1e-9]
    if np.log(answers[label]).sum() - logsumexp(honest, b=1 / len(honest)) > needed:
        return Conduct(trend, Flag("guessing", f"Their {n:,} answers are no better than guesses."))
    before = fit.cumsum(axis=0)[:-1]
    changed = (before[:, :, None] + (total - before)[:, None, :])[:, CARE[:, None] - CARE >= LEAST_DROP - 1e-9]
    if logsumexp(changed, b=1 / changed.size) - logsumexp(total, b=1 / len(total)) > needed:
        return Conduct(trend, Flag("getting worse", "Their latest answers are right less often than earlier ones."))
    return Conduct(trend)


def _turns(group: Ints) -> Ints:
    """(V,) how many earlier entries are in the same group."""
    order = np.argsort(group, kind="stable")
    turn = np.empty(len(group), dtype=np.int64)
    turn[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return turn
