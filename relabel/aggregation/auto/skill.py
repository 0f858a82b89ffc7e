"""The plain model of a team: each annotator has one accuracy, and their errors fall evenly on the other classes."""

from dataclasses import dataclass

import numpy as np

from relabel.votes import Floats, Votes

SHRINK = 10.0  # An annotator starts with this many votes of the team's accuracy.
USUAL_LEAD = 0.6  # Before any evidence, annotators are this far along the way from guessing to perfect.
TEAM_SHRINK = 4.0  # The team starts with this many votes of the usual accuracy.


def usual_accuracy(n_classes: int) -> float:
    return accuracy_at(USUAL_LEAD, n_classes)


def accuracy_at(lead: float, n_classes: int) -> float:
    guess = 1 / max(n_classes, 2)
    return guess + lead * (1 - guess)


def weight_of(accuracy: Floats, n_classes: int) -> Floats:
    """The log odds that a vote adds to its class. Negative for someone who does worse than guessing."""
    return np.log(accuracy / (1 - accuracy) * max(n_classes - 1, 1))


def weighted_counts(votes: Votes, weight: Floats) -> Floats:
    """(T, K) the sum of the (V,) weights of the votes for each class."""
    sums = np.bincount(votes.cell, weight, votes.n_tasks * votes.n_classes)
    return sums.reshape(votes.n_classes, votes.n_tasks).T.astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class SkillModel:
    accuracy: Floats  # (A + 1,) the last is the team's, and stands for any newcomer

    @classmethod
    def estimate(cls, votes: Votes, proba: Floats) -> "SkillModel":
        """The M step, from (T, K) probabilities of the true classes."""
        size = votes.n_annotators + 1
        right = np.bincount(votes.annotator, proba.T.ravel()[votes.cell], size)
        total = np.append(votes.per_annotator, 0)
        team = (right.sum() + TEAM_SHRINK * usual_accuracy(votes.n_classes)) / (len(votes) + TEAM_SHRINK)
        return cls((right + SHRINK * team) / (total + SHRINK))

    def evidence(self, votes: Votes) -> Floats:
        """(T, K) log Pr(the task's votes | class), less a constant per task."""
        return weighted_counts(votes, weight_of(self.accuracy, votes.n_classes).take(votes.annotator, mode="clip"))

    def constant(self, votes: Votes) -> float:
        """What `evidence` leaves out, summed over all tasks."""
        wrong = np.log((1 - self.accuracy) / max(votes.n_classes - 1, 1))
        return float(wrong.take(votes.annotator, mode="clip").sum())

    def confusion(self, annotator: int, n_classes: int) -> Floats:
        accuracy = self.accuracy.take(annotator, mode="clip")
        return symmetric(float(accuracy), n_classes)


def symmetric(accuracy: float, n_classes: int) -> Floats:
    """(K, K) the confusion matrix of even errors."""
    if n_classes == 1:
        return np.ones((1, 1))
    return np.where(np.eye(n_classes, dtype=bool), accuracy, (1 - accuracy) / (n_classes - 1))
