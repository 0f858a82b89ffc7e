"""The detailed model of a team: who confuses what, on clear tasks and on hard ones.

Without the hard states, tasks that split everyone are explained as one class being noisy, and are all given to it.
Tables are (S, K, A + 1): state, answer, annotator. The last annotator has no votes and stands for any newcomer.
"""

from dataclasses import dataclass, replace

import numpy as np

from relabel.aggregation.auto.skill import HARD_LEAD, HARD_SHARE, SHRINK, symmetric, usual_accuracy
from relabel.numerics import by_column, normalize
from relabel.votes import Floats, Votes

BEST_START = 0.98  # No start is so sure that one dissenting vote makes a task hard for good.

# Strengths of the priors, in votes per class.
TEAM_SHRINK = 2.0  # The team's rows, toward even errors
HABIT_SHRINK = 2.0  # An annotator's liking for an answer, toward none
ROW_SHRINK = 10.0  # An annotator's rows, toward the team's rows adjusted for their skill and likings
FULL_SAY = 20.0  # Past this many votes an annotator's say in the team's rows levels off, so a few can't define them.
HABIT_STEPS = 2  # Of proportional fitting. It converges fast, and the next round of EM continues from better counts.


@dataclass(frozen=True, eq=False)
class ConfusionModel:
    answers: Floats  # (S, K, A + 1) Pr(answer | state, annotator)

    @classmethod
    def start(cls, accuracy: float, say: Floats, n_classes: int) -> "ConfusionModel":
        """With this accuracy over all tasks. Annotators guess as far as their (A + 1,) say is below 1."""
        hard = 1 / n_classes + HARD_LEAD * (accuracy - 1 / n_classes)
        clear = min(BEST_START, (accuracy - HARD_SHARE * hard) / (1 - HARD_SHARE))
        rows = np.vstack([symmetric(clear, n_classes), symmetric(hard, n_classes)])
        return cls(rows[:, :, None] * say + (1 - say) / n_classes)

    @classmethod
    def estimate(cls, votes: Votes, proba: Floats) -> "ConfusionModel":
        """The M step, from (T, S) probabilities of the states."""
        n_classes = votes.n_classes
        seen = np.ascontiguousarray((votes.answers_by_task @ proba).T).reshape(2 * n_classes, n_classes, -1)
        is_right = np.tile(np.eye(n_classes), (2, 1))  # (S, K)
        per_state, per_answer = seen.sum(axis=1), seen.sum(axis=0)  # (S, A + 1), (K, A + 1)
        total = per_state.sum(axis=0)

        say = 1 / (total + FULL_SAY)
        pooled = seen @ (say * (total.sum() + 1) / (say @ total + say[-1]))  # (S, K)
        pooled_right = (pooled * is_right).reshape(2, -1).sum(axis=1) + usual_accuracy(n_classes)  # clear, hard
        pooled_total = pooled.reshape(2, -1).sum(axis=1) + 1
        even = np.vstack([symmetric(accuracy, n_classes) for accuracy in pooled_right / pooled_total])
        team = normalize(pooled + TEAM_SHRINK * n_classes * even)

        # Skill multiplies the odds of the right answer by those seen over those that the team would have had.
        prior_right = SHRINK * pooled_right.sum() / pooled_total.sum()
        right = is_right.ravel() @ seen.reshape(-1, len(total)) + prior_right
        expected = (team * is_right).sum(axis=1) @ per_state + prior_right
        odds = right / (total + SHRINK - right) * (total + SHRINK - expected) / expected
        rows = team[:, :, None] * (1 + is_right[:, :, None] * (odds - 1))
        rows /= rows.sum(axis=1, keepdims=True)

        # A liking multiplies an answer by how often it was given over how often it was expected.
        prior_answers = HABIT_SHRINK * n_classes * normalize(pooled.sum(axis=0) + 1)[:, None]
        for _ in range(HABIT_STEPS):
            rows *= (per_answer + prior_answers) / (np.einsum("sa,ska->ka", per_state, rows) + prior_answers)
            rows /= rows.sum(axis=1, keepdims=True)

        strength = ROW_SHRINK * n_classes
        return cls((seen + strength * rows) / (per_state[:, None] + strength))

    def evidence(self, votes: Votes) -> Floats:
        """(T, S) log Pr(the task's votes | state)."""
        answers = self.answers
        if answers.shape[2] != votes.n_annotators + 1 or len(votes) < votes.n_annotators:
            # A few tasks are rescored: look only at those who voted on them, some of whom may be new.
            present, codes = np.unique(votes.annotator, return_inverse=True)
            votes = replace(votes, annotator=codes, n_annotators=len(present))
            answers = answers.take(np.append(present, 0), axis=2, mode="clip")
        return by_column(votes.answers @ np.log(answers).reshape(len(answers), -1).T)

    def rows(self, annotator: int, n_classes: int) -> Floats:
        """(S, K) Pr(answer | state)."""
        return self.answers[:, :, min(annotator, self.answers.shape[2] - 1)]
