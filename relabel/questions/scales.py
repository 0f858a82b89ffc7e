"""Ratings as an ordered scale: Pr(vote v | level k) falls as exp(-sharpness |v - k|), with a sharpness per annotator.

So a 4 and a 5 both speak against a 1. The single-choice engine can learn that too, and each annotator's habits with
it, but only from many votes. The two are blended by how many there are. Shapes: T tasks, K levels, A annotators.
"""

from dataclasses import dataclass

import numpy as np

from relabel.numerics import softmax
from relabel.questions.parts import Opinion
from relabel.states import with_gold
from relabel.votes import Floats, Votes

USUAL_SHARPNESS = 1.5  # Before any evidence: about two votes in three are on the right level.
SHARPNESSES = np.geomspace(0.1, 4.0, 32)  # From guessing to 96% on the right level
SHRINK = 10.0  # An annotator starts with this many votes like the team's, and the team with as many usual ones.
CHECKS_PER_CELL = 20.0  # Of a confusion matrix. With this many, the single-choice engine gets half of the say.
ROUNDS = 10
TINY = 1e-12


@dataclass(frozen=True)
class ScaleModel:
    sharpness: tuple[float, ...] = (USUAL_SHARPNESS,)  # (A + 1,) the last is the team's, and stands for any newcomer
    engine_say: float = 0.0

    @classmethod
    def fit(cls, opinions: list[Opinion]) -> "ScaleModel":
        [opinion] = opinions
        part, n_levels = opinion.part, opinion.part.votes.n_classes
        votes = part.votes.select(part.is_checked[part.votes.task])
        table = _log_answers(SHARPNESSES, n_levels).reshape(len(SHARPNESSES), -1)  # (grid, K K)
        usual = np.exp(_log_answers(np.array([USUAL_SHARPNESS]), n_levels)).ravel() / n_levels
        n_checks = len(votes) - np.count_nonzero(votes.per_task)
        model = cls(engine_say=float(n_checks / (n_checks + CHECKS_PER_CELL * n_levels**2)))
        for _ in range(ROUNDS if len(votes) else 0):
            proba = with_gold(softmax(model._scores(votes, opinion.prior)), part.gold)
            seen = np.zeros((votes.n_annotators + 1, n_levels, n_levels))  # annotator, vote, level
            np.add.at(seen, (votes.annotator, votes.label), proba[votes.task])
            counts = seen.reshape(len(seen), -1)
            team = (counts.sum(axis=0) + SHRINK * usual) / (len(votes) + SHRINK)
            best = SHARPNESSES[((counts + SHRINK * team) @ table.T).argmax(axis=1)]
            model = cls(tuple(best.tolist()), model.engine_say)
        return model

    def revise(self, opinions: list[Opinion]) -> list[Floats]:
        say = self.engine_say
        return [
            softmax((1 - say) * self._scores(each.part.votes, each.prior) + say * np.log(each.proba + TINY))
            for each in opinions
        ]

    def _scores(self, votes: Votes, prior: Floats) -> Floats:
        distinct, code = np.unique(np.take(self.sharpness, votes.annotator, mode="clip"), return_inverse=True)
        scores: Floats = np.log(prior + TINY)
        np.add.at(scores, votes.task, _log_answers(distinct, votes.n_classes)[code, votes.label])
        return scores


def _log_answers(sharpness: Floats, n_levels: int) -> Floats:
    """(N, K, K) log Pr(vote | level) for each of N sharpnesses, by vote and then by level."""
    distance = np.abs(np.subtract.outer(np.arange(n_levels), np.arange(n_levels)))
    scores = -sharpness[:, None, None] * distance
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))
