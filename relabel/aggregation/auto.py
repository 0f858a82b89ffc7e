"""The default method: each annotator's skill, judged without their own vote, over a classifier's prior."""

from dataclasses import dataclass

import numpy as np

from relabel.aggregation.problem import Problem
from relabel.numerics import normalize, softmax
from relabel.states import with_gold
from relabel.votes import Floats, Votes

ROUNDS = 5
SKILL, STRENGTH = 0.7, 6.0


@dataclass(frozen=True, eq=False)
class Crowd:
    class_prior: Floats  # (K,)
    skill: Floats  # (A + 1,); the last is a newcomer's

    @classmethod
    def untrained(cls, n_classes: int) -> "Crowd":
        return cls(normalize(np.ones(n_classes)), np.array([SKILL]))

    def weights(self, votes: Votes) -> Floats:
        skill = self.skill[np.minimum(votes.annotator, len(self.skill) - 1)]
        return np.log(skill / (1 - skill) * max(votes.n_classes - 1, 1))

    def scores(self, votes: Votes, prior: Floats) -> Floats:
        scores = np.log(prior)
        np.add.at(scores, (votes.task, votes.label), self.weights(votes))
        return scores

    def posterior(self, votes: Votes, prior: Floats) -> Floats:
        return softmax(self.scores(votes, prior))


def fit(problem: Problem) -> tuple[Crowd, Floats]:
    votes = problem.votes
    crowd = Crowd.untrained(votes.n_classes)
    prior = np.tile(crowd.class_prior, (votes.n_tasks, 1))
    for step in range(ROUNDS):
        proba = with_gold(crowd.posterior(votes, prior), problem.gold)
        right = np.bincount(votes.annotator, proba[votes.task, votes.label], votes.n_annotators + 1)
        crowd = Crowd(crowd.class_prior, (right + SKILL * STRENGTH) / (np.append(votes.per_annotator, 0) + STRENGTH))
        if step in (0, 2) and problem.matrix is not None:
            from relabel.features.classifier import out_of_fold

            prior = out_of_fold(problem.matrix, proba, votes)
    return crowd, prior


def auto(problem: Problem) -> Floats:
    crowd, prior = fit(problem)
    return crowd.posterior(problem.votes, prior)
