"""A random sample of a fit's tasks, from which a forecast can be made in the time of a page view."""

import io
from dataclasses import dataclass

import numpy as np

from relabel.questions import Labels
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Asks
from relabel.votes import Floats, Ints

SIZE = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    proba: Floats  # (S, K), or (S,) confidences unless the form is one single choice
    n_votes: Ints

    @classmethod
    def of(cls, labels: Labels) -> "Sample":
        rows = np.random.default_rng(0).permutation(len(labels.tasks))[:SIZE]
        single = single_choice(labels)
        return cls((single.verdicts.proba if single else labels.confidence)[rows], labels.n_votes[rows])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, self.proba, self.n_votes)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sample":
        return cls(*np.load(io.BytesIO(data), allow_pickle=False).values())


def single_choice(labels: Labels) -> Weighed | None:
    """The one part behind these labels, if one single choice per task is all that there is to them."""
    match labels.parts:
        case [only] if only.part.asks == Asks.WHICH and len(only.part.task) == len(labels.tasks):
            return only
    return None
