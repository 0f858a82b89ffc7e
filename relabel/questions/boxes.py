"""Questions with several choices: how annotators tick boxes.

On each box an annotator either knows the answer or lapses, and after a lapse ticks it as often as the team ticks that
box anyway (much as in MACE: Hovy et al., 2013). Each has one rate of lapses on boxes that apply and another on the
rest, because overlooking an option is commoner than inventing one. All options share these rates, so a rare one is
weighed with what the common ones taught. Shapes: R rows of a part, V votes on them, A annotators.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from relabel.questions.parts import NO, YES, Opinion, Part
from relabel.votes import NO_LABEL, Floats

USUAL_LAPSES = 0.25  # Before any evidence. A lone vote on a box is then right three times in four, or more.
SHRINK = 10.0  # An annotator starts with this many telling votes like the team's, and the team with as many usual ones.
USUAL_RATE = 0.25  # Of ticks, before any vote
MAX_HINT = 12.0  # In log odds: keeps a classifier's certainty finite.
ROUNDS = 4  # Run on, EM comes to explain tasks that split real crowds as a class, and follows whoever ticks most.
SHARED_ERROR = 0.1  # People share mistakes, so each further vote softens the log odds by this much. No label changes.


@dataclass(frozen=True)
class BoxModel:
    # (2, A + 1) on boxes that don't apply, and on those that do. The last is the team's, and stands for any newcomer.
    lapses: tuple[tuple[float, ...], ...] = ((USUAL_LAPSES,), (USUAL_LAPSES,))
    # By part: how often its box is ticked, and what to add to the classifier's log odds that it applies.
    boxes: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def fit(cls, opinions: list[Opinion]) -> "BoxModel":
        voted = [each for each in opinions if len(each.part.votes)]
        model = cls(boxes={each.part.key: _start(each) for each in voted})
        for _ in range(ROUNDS if any(each.part.is_checked.any() for each in voted) else 0):
            model = model._improved(voted)
        return model

    def revise(self, opinions: list[Opinion]) -> list[Floats]:
        repeats = (np.maximum(each.part.votes.per_task - 1, 0) for each in opinions)
        scores = (self._scores(each) / (1 + SHARED_ERROR * n) for each, n in zip(opinions, repeats, strict=True))
        return [expit(np.column_stack([-score, score])) for score in scores]

    def _prior(self, opinion: Opinion) -> Floats:
        """(R,) log odds that the box applies, before any vote."""
        known = self.boxes.get(opinion.part.key)
        return _hint(opinion) + known[1] if known else logit(_usual_rate(opinion.part))

    def _slips(self, part: Part) -> Floats:
        """(2, V) the chance of a wrong vote after a lapse, if the box doesn't apply and if it does."""
        known = self.boxes.get(part.key)
        rate = np.full(len(part.votes), known[0]) if known else _usual_rate(part)[part.votes.task]
        return np.array([rate, 1 - rate])

    def _scores(self, opinion: Opinion) -> Floats:
        """(R,) log odds that the box applies, after the votes."""
        part, votes = opinion.part, opinion.part.votes
        errors = np.take(self.lapses, votes.annotator, axis=1, mode="clip") * self._slips(part)
        invents, overlooks = errors / np.maximum(errors.sum(axis=0), 1)  # At worst, a vote says nothing.
        ratio = np.where(votes.label == YES, (1 - overlooks) / invents, overlooks / (1 - invents))
        return np.asarray(self._prior(opinion) + np.bincount(votes.task, np.log(ratio), votes.n_tasks))

    def _improved(self, opinions: list[Opinion]) -> "BoxModel":
        """One round of EM. Only rows with a second opinion can tell about annotators."""
        size = opinions[0].part.votes.n_annotators + 1
        wrong, exposed, boxes = np.zeros((2, size)), np.zeros((2, size)), {}
        for each in opinions:
            part, votes = each.part, each.part.votes
            chance = np.where(part.gold == NO_LABEL, expit(self._scores(each)), part.gold)
            truth = (np.array([1 - chance, chance]) * part.repeats * part.is_checked)[:, votes.task]  # (2, V)
            for side, slips in zip((NO, YES), self._slips(part), strict=True):
                wrong[side] += np.bincount(votes.annotator, truth[side] * (votes.label != side), size)
                exposed[side] += np.bincount(votes.annotator, truth[side] * slips, size)
            weight = part.repeats * (votes.per_task > 0)
            rate, shift = self.boxes[part.key]
            found, expected = (_share(float(weight @ p), weight.sum()) for p in (chance, expit(self._prior(each))))
            boxes[part.key] = rate, shift + float(logit(found) - logit(expected))
        team = (wrong.sum(axis=1) + SHRINK * USUAL_LAPSES) / (exposed.sum(axis=1) + SHRINK)
        lapses = (wrong + SHRINK * team[:, None]) / (exposed + SHRINK)
        return BoxModel(tuple(map(tuple, lapses.tolist())), boxes)


def _start(opinion: Opinion) -> tuple[float, float]:
    """The box is taken to apply as often as it is ticked."""
    part = opinion.part
    rate = _share(part.votes.label.sum(), part.repeats[part.votes.task].sum())
    return rate, float(logit(rate) - logit(expit(_hint(opinion)).mean()))


def _hint(opinion: Opinion) -> Floats:
    return np.asarray(np.clip(logit(opinion.prior[:, YES]), -MAX_HINT, MAX_HINT))


def _usual_rate(part: Part) -> Floats:
    """(R,) a row that stands for many options is expected to hold as many ticks as one that stands for one."""
    return USUAL_RATE / part.repeats


def _share(count: float, total: float) -> float:
    """Never 0 or 1."""
    return float((count + USUAL_RATE) / (total + 1))
