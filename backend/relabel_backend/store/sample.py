"""A random sample of a fit's tasks, from which a forecast can be made in the time of a page view."""

import io
from dataclasses import dataclass

import numpy as np

from relabel.questions import Labels
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Asks
from relabel.votes import Floats, Ints, Votes

SAMPLE_SIZE = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """Only a form that is one single choice has `votes` and a `prior`."""

    proba: Floats  # (S, K), or else (S,) confidences
    n_votes: Ints
    prior: Floats | None = None  # (S, K) from all but people's votes
    votes: Votes | None = None

    @classmethod
    def of(cls, labels: Labels) -> "Sample":
        single = single_choice(labels)
        if single is None or single.scorer is None or single.context is None:
            return cls(labels.confidence, labels.n_votes)
        part = single.part
        prior = single.scorer.score(part.votes.select(~part.is_human), single.context, part.gold).proba
        return cls(single.verdicts.proba, labels.n_votes, prior, part.human_votes)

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
