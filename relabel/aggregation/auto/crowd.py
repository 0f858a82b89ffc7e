"""Two models of the team, averaged by how well they predict votes that they weren't fitted on."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from relabel.aggregation.auto.confusion import ConfusionModel
from relabel.aggregation.auto.em import EM, Fitted
from relabel.aggregation.auto.prior import CLASS_SHRINK, Prior
from relabel.aggregation.auto.skill import HARD_SHARE, SHRINK, SkillModel, usual_accuracy, weighted_counts
from relabel.aggregation.problem import Problem
from relabel.numerics import normalize
from relabel.states import with_gold
from relabel.votes import Floats, Votes

SKILL_ROUNDS = 6  # It starts from the team's fitted accuracy, so only the differences between people are left to find.
DETAIL_ROUNDS = 10  # Stopping early is a prior too: run on, the states drift away from the classes that they stand for.
MIN_CHECKS = 20  # With fewer checked votes, the detailed model could only echo its start.
MAX_CELLS = 4_000_000  # In the detailed model's table. Past this it would be nearly all prior, and slow.
# EM saw both halves, so the held-out test flatters the model with more freedom. Its lead in log likelihood must pass
# the first number to earn half the say, and counts divided by the second.
LEAD_NEEDED, LEAD_SCALE = 4.0, 2.0
NEGLIGIBLE = 1e-4
VARIED_ENOUGH = 0.5  # Of the team's variety of answers, to have a full say in where the detailed model starts
# A small team with very many votes is fitted on a sample of its tasks, and only the last rounds of EM see them all.
SAMPLE_CHECKS, SAMPLE_CHECKS_PER_ROW, LAST_ROUNDS = 40_000, 100, 3

# Unchecked votes can't tell a rare class from a common mistake. So the fit starts with a small say beside the untrained
# model, which believes each vote, and earns the rest with checked votes or with a classifier's gain in log likelihood.
FIRST_TRUST, TRUST_EVIDENCE = 0.2, 10.0

# Temperatures divide the log odds. They change how sure a model is, not which class it prefers.
EARLY_CHECKS = 20.0  # The temperature is 2 while no vote has been checked, and halfway down to 1 after this many.
# A team that needs the detailed model also shares mistakes that no model can see in its votes, and each further vote
# on a task tells less than the one before. Both were measured on public crowds.
SHARED_ERROR, SHARED_ERROR_PER_VOTE = 1.5, 0.1


@dataclass(frozen=True, eq=False)
class Crowd:
    """All that scoring a task needs, apart from its own votes and prior."""

    skill: Fitted[SkillModel]
    n_checks: int
    trust: float
    detail: Fitted[ConfusionModel] | None = None
    detail_share: float = 0.0

    @classmethod
    def untrained(cls, n_classes: int) -> "Crowd":
        return cls(_skill_start(np.array([usual_accuracy(n_classes)]), n_classes), 0, 0.0)

    def posterior(self, votes: Votes, prior: Floats) -> Floats:
        """(T, K) from the (T, K) or (1, K) log prior."""
        early = 1 + EARLY_CHECKS / (EARLY_CHECKS + self.n_checks)
        plain = self.skill.posterior(votes, prior) ** (self.trust / early)
        if self.trust < 1 - NEGLIGIBLE:
            n_classes = votes.n_classes
            plain *= Crowd.untrained(n_classes).skill.posterior(votes, np.zeros((1, n_classes))) ** (1 - self.trust)
        if self.detail is None:
            return normalize(plain)
        temperature = early * (SHARED_ERROR + SHARED_ERROR_PER_VOTE * np.maximum(votes.per_task - 1, 0))
        detailed = self.detail.posterior(votes, prior) ** (1 / temperature)[:, None]
        return (1 - self.detail_share) * normalize(plain) + self.detail_share * normalize(detailed)

    def confusion(self, annotator: int) -> Floats:
        """(K, K) the chance of each answer (column) for each true class (row)."""
        plain = self.skill.confusion(annotator)
        if self.detail is None:
            return plain
        return (1 - self.detail_share) * plain + self.detail_share * self.detail.confusion(annotator)

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"skill": self.skill.model.accuracy, "skill_shift": self.skill.shift, "n_checks": self.n_checks}
        if self.detail is not None:
            arrays |= {"detail": self.detail.model.answers, "detail_shift": self.detail.shift}
        return arrays | {"trust": self.trust, "detail_share": self.detail_share}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Crowd":
        skill = Fitted(SkillModel(arrays["skill"]), arrays["skill_shift"])
        detail = Fitted(ConfusionModel(arrays["detail"]), arrays["detail_shift"]) if "detail" in arrays else None
        return cls(skill, int(arrays["n_checks"]), float(arrays["trust"]), detail, float(arrays["detail_share"]))


def fit_crowd(problem: Problem, prior: Prior) -> Crowd:
    votes, n_checks = problem.votes, problem.n_checks
    whole = EM(votes, problem.gold, prior.scores, problem.unused)
    enough = max(SAMPLE_CHECKS, SAMPLE_CHECKS_PER_ROW * votes.n_annotators * votes.n_classes)
    em = whole.sample(enough / n_checks) if n_checks > 2 * enough else whole
    last_rounds = 0 if em is whole else LAST_ROUNDS

    skill, detail, share = em.run(_skill_start(prior.accuracy, votes.n_classes), SKILL_ROUNDS), None, 0.0
    if n_checks >= MIN_CHECKS and 2 * votes.n_classes**2 * votes.n_annotators <= MAX_CELLS:
        detail = em.run(_detail_start(em), DETAIL_ROUNDS - last_rounds)
        lead = em.held_out_likelihood(detail) - em.held_out_likelihood(skill)
        share = float(expit((lead - LEAD_NEEDED) / LEAD_SCALE))
    detail = whole.run(detail, last_rounds) if detail is not None and share > NEGLIGIBLE else None
    skill = whole.run(skill, last_rounds) if share < 1 - NEGLIGIBLE else skill
    trust = 1 - (1 - FIRST_TRUST) * math.exp(-(n_checks + prior.gain) / TRUST_EVIDENCE)
    return Crowd(skill, n_checks, trust, detail, share)


def _skill_start(accuracy: Floats, n_classes: int) -> Fitted[SkillModel]:
    return Fitted.start(*SkillModel.start(accuracy, n_classes), np.zeros(n_classes))


def _detail_start(em: EM) -> Fitted[ConfusionModel]:
    """From the votes' own shares. The plain model is no start: it gives a lopsided team's favorite class every task."""
    votes, prior = em.votes, em.prior
    say = _variety(votes)
    counts = weighted_counts(votes, say)
    near_majority = with_gold(normalize(counts**2), em.gold) * em.known[:, None]
    accuracy = float(((near_majority * counts).sum() + usual_accuracy(votes.n_classes)) / (counts.sum() + 1))
    shift = np.zeros(votes.n_classes)
    if len(prior) == 1:
        shift = np.log(normalize(near_majority.sum(axis=0) + CLASS_SHRINK)) - prior[0]
    return Fitted.start(ConfusionModel.start(accuracy, say, votes.n_classes), HARD_SHARE, shift)


def _variety(votes: Votes) -> Floats:
    """(A + 1,) 1 for most, and near 0 for someone who always clicks the same and would inflate that class."""
    size = votes.n_annotators + 1
    given = np.bincount(
        votes.label.astype(np.int64) * size + votes.annotator, minlength=votes.n_classes * size
    ).reshape(-1, size)
    shares = normalize(given + SHRINK * normalize(given.sum(axis=1) + 1)[:, None], axis=0)
    impurity = 1 - (shares**2).sum(axis=0)  # The newcomer's is the team's.
    return np.asarray(np.minimum(impurity / (VARIED_ENOUGH * impurity[-1]), 1))
