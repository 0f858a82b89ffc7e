"""A random sample of a fit's tasks, from which a forecast can be made in the time of a page view."""

import io
from dataclasses import dataclass, replace

import numpy as np

from relabel.questions import Labels
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Asks
from relabel.votes import Floats, Ints, Votes

SIZE = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """Only a form that is one single choice has `votes` and a `prior`."""

    proba: Floats  # (S, K), or else (S,) confidences
    n_votes: Ints
    prior: Floats | None = None  # (S, K) from all but people's votes
    votes: Votes | None = None

    @classmethod
    def of(cls, labels: Labels) -> "Sample":
        place = np.random.default_rng(0).permutation(len(labels.tasks))  # Those with a place below SIZE are sampled.
        rows, single = np.argsort(place)[:SIZE], single_choice(labels)
        if single is None or single.scorer is None or single.context is None:
            return cls(labels.confidence[rows], labels.n_votes[rows])
        part = single.part
        votes, is_sampled = (
            replace(part.votes, task=place[part.votes.task], n_tasks=len(rows)),
            place[part.votes.task] < SIZE,
        )
        prior = single.scorer.score(
            votes.select(is_sampled & ~part.is_human), single.context[rows], part.gold[rows]
        ).proba
        return cls(single.verdicts.proba[rows], labels.n_votes[rows], prior, votes.select(is_sampled & part.is_human))

    def to_bytes(self) -> bytes:
        arrays, buffer = [self.proba, self.n_votes], io.BytesIO()
        if self.prior is not None and self.votes is not None:
            arrays += [self.prior, np.array([self.votes.task, self.votes.annotator, self.votes.label])]
        np.savez(buffer, *arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sample":
        proba, n_votes, *more = np.load(io.BytesIO(data), allow_pickle=False).values()
        if not more:
            return cls(proba, n_votes)
        prior, (task, annotator, label) = more
        people, annotator = np.unique(annotator, return_inverse=True)
        return cls(proba, n_votes, prior, Votes(task, annotator, label, len(proba), len(people), proba.shape[1]))


def single_choice(labels: Labels) -> Weighed | None:
    """The one part behind these labels, if one single choice per task is all that there is to them."""
    match labels.parts:
        case [only] if only.part.asks == Asks.WHICH and len(only.part.task) == len(labels.tasks):
            return only
    return None
