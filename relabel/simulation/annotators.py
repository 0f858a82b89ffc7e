"""Simulated annotators. Everything random comes from the generator that is passed in."""

from dataclasses import dataclass

import numpy as np

from relabel.votes import Bools, Floats, Ints, Votes

BINARY_SKILL = (0.55, 0.85)
MULTICLASS_SKILL = (0.45, 0.9)
HARD_SHARE = 0.2  # Of the tasks, in the variant where some are hard for everyone.
HARD_SKILL_KEPT = 0.25  # The part of their lead over guessing that annotators keep on a hard task.


@dataclass(frozen=True, eq=False)
class Team:
    """Simulated annotators who are right with their own probability, and else pick a wrong class uniformly."""

    skill: Floats  # (A,)
    n_classes: int

    @classmethod
    def draw(cls, n_annotators: int, n_classes: int, rng: np.random.Generator) -> "Team":
        low, high = BINARY_SKILL if n_classes == 2 else MULTICLASS_SKILL
        return cls(rng.uniform(low, high, n_annotators), n_classes)

    def answer(self, annotator: Ints, truth: Ints, rng: np.random.Generator, hard: Bools | None = None) -> Ints:
        """What each annotator says about a task of the given true class. All arrays have one shape."""
        skill, guess = self.skill[annotator], 1 / self.n_classes
        if hard is not None:
            skill = np.where(hard, guess + HARD_SKILL_KEPT * (skill - guess), skill)
        wrong = (truth + rng.integers(1, self.n_classes, truth.shape)) % self.n_classes
        return np.where(rng.random(truth.shape) < skill, truth, wrong)

    def vote(self, truth: Ints, per_task: int, rng: np.random.Generator, hard_share: float = 0.0) -> Votes:
        """`per_task` votes on every task, by different annotators drawn at random."""
        n_tasks, n_annotators = len(truth), len(self.skill)
        annotator = rng.random((n_tasks, n_annotators)).argsort(axis=1)[:, :per_task]
        task = np.repeat(np.arange(n_tasks), annotator.shape[1])
        hard = rng.random(n_tasks) < hard_share
        label = self.answer(annotator.ravel(), truth[task], rng, hard[task])
        return Votes(task, annotator.ravel(), label, n_tasks, n_annotators, self.n_classes)
