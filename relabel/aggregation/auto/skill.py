"""The plain model of a team: each annotator has one accuracy, and their errors fall evenly on the other classes.

In both models a task's hidden state is its class and whether it is hard for everyone. So there are S = 2K states, of
which the K clear ones come first.
"""

from dataclasses import dataclass

import numpy as np

from relabel.votes import Floats, Votes

SHRINK = 10.0  # An annotator starts with this many votes of the team's accuracy.
PLAIN_SHRINK = 20.0  # The same in this model, which has to serve only where people are much alike
USUAL_LEAD = 0.6  # Before any evidence, annotators are this far along the way from guessing to perfect.
TEAM_SHRINK = 4.0  # The team starts with this many votes of the usual accuracy.
HARD_SHARE = 0.2  # Where EM starts: this share of the tasks is hard,
HARD_LEAD = 0.3  # and annotators keep this part of their lead over guessing on them.
MAX_ACCURACY = 0.999  # At the start, so that no vote's weight is infinite


def accuracy_at(lead: Floats | float, n_classes: int) -> Floats:
    guess = 1 / max(n_classes, 2)
    return np.asarray(guess + lead * (1 - guess))


def lead_of(accuracy: Floats, n_classes: int) -> Floats:
    guess = 1 / max(n_classes, 2)
    return (accuracy - guess) / (1 - guess)


def usual_accuracy(n_classes: int) -> float:
    return float(accuracy_at(USUAL_LEAD, n_classes))


def weight_of(accuracy: Floats, n_classes: int) -> Floats:
    """The log odds that a vote adds to its class. Negative for someone who does worse than guessing."""
    return np.log(accuracy / (1 - accuracy) * max(n_classes - 1, 1))


def weighted_counts(votes: Votes, weight: Floats) -> Floats:
    """(T, K) the votes for each class, under (A + 1,) weights. The last weight serves any annotator past the others."""
    sums = np.bincount(votes.cell, weight.take(votes.annotator, mode="clip"), votes.n_tasks * votes.n_classes)
    return sums.reshape(votes.n_classes, votes.n_tasks).T.astype(float, copy=False)


def symmetric(accuracy: float, n_classes: int) -> Floats:
    """(K, K) the confusion matrix of even errors."""
    if n_classes == 1:
        return np.ones((1, 1))
    return np.where(np.eye(n_classes, dtype=bool), accuracy, (1 - accuracy) / (n_classes - 1))


@dataclass(frozen=True, eq=False)
class SkillModel:
    accuracy: Floats  # (2, A + 1) on clear and on hard tasks. The last is the team's, and stands for any newcomer.

    @classmethod
    def start(cls, accuracy: Floats, n_classes: int) -> tuple["SkillModel", float]:
        """Split (A + 1,) accuracies over all tasks. Also returns the share of hard tasks, which is smaller for a
        team so careful that they would explain more than half of its errors."""
        lead = lead_of(accuracy, n_classes)
        share = min(HARD_SHARE, float(1 - lead[-1]) / 2)
        clear = accuracy_at(lead / (1 - share * (1 - HARD_LEAD)), n_classes).clip(1 - MAX_ACCURACY, MAX_ACCURACY)
        return cls._with_hard(clear, HARD_LEAD, n_classes), share

    @classmethod
    def estimate(cls, votes: Votes, proba: Floats) -> "SkillModel":
        """The M step, from (T, S) probabilities of the states."""
        n_classes, size = votes.n_classes, votes.n_annotators + 1
        right_if_clear, right_if_hard = (half.T.ravel()[votes.cell] for half in np.hsplit(proba, 2))  # (V,) each
        right = np.bincount(votes.annotator, right_if_clear, size)
        on_hard = np.bincount(votes.annotator, proba[:, n_classes:].sum(axis=1)[votes.task], size)
        on_clear = np.append(votes.per_annotator, 0) - on_hard
        team = (right.sum() + TEAM_SHRINK * usual_accuracy(n_classes)) / (on_clear.sum() + TEAM_SHRINK)
        clear = (right + PLAIN_SHRINK * team) / (on_clear + PLAIN_SHRINK)
        # The part of their lead that the team keeps on hard tasks: right votes beyond guessing, over those expected.
        kept, full = right_if_hard.sum() - on_hard.sum() / n_classes, on_hard @ (clear - 1 / n_classes)
        hard_lead = np.clip((kept + SHRINK * HARD_LEAD) / (max(full, 0.0) + SHRINK), 0, 1)
        return cls._with_hard(clear, float(hard_lead), n_classes)

    @classmethod
    def _with_hard(cls, clear: Floats, hard_lead: float, n_classes: int) -> "SkillModel":
        return cls(np.stack([clear, accuracy_at(hard_lead * lead_of(clear, n_classes), n_classes)]))

    def evidence(self, votes: Votes) -> Floats:
        """(T, S) log Pr(the task's votes | state)."""
        n_classes = votes.n_classes
        scores = np.empty((2, n_classes, votes.n_tasks))
        for part, accuracy in zip(scores, self.accuracy, strict=True):
            wrong = np.log((1 - accuracy) / max(n_classes - 1, 1)).take(votes.annotator, mode="clip")
            all_wrong = np.bincount(votes.task, wrong, votes.n_tasks)
            np.add(weighted_counts(votes, weight_of(accuracy, n_classes)).T, all_wrong, out=part)
        return scores.reshape(2 * n_classes, votes.n_tasks).T

    def rows(self, annotator: int, n_classes: int) -> Floats:
        """(S, K) Pr(answer | state)."""
        return np.vstack(
            [symmetric(float(each), n_classes) for each in self.accuracy[:, min(annotator, self.accuracy.shape[1] - 1)]]
        )
