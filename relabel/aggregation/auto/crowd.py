"""Two models of the team, averaged by how well they predict votes that they weren't fitted on."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from relabel.aggregation.auto.confusion import ConfusionModel
from relabel.aggregation.auto.em import EM, Fitted
from relabel.aggregation.auto.prior import CLASS_SHRINK, Prior
from relabel.aggregation.auto.shares import ANCHOR, benefit_of_doubt, lone_share, say_and_typical_shares, unproven
from relabel.aggregation.auto.skill import HARD_SHARE, SkillModel, usual_accuracy, weighted_counts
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
# A small team with very many votes is fitted on a sample of its tasks, and only the last rounds of EM see them all.
SAMPLE_CHECKS, SAMPLE_CHECKS_PER_ROW, LAST_ROUNDS = 40_000, 100, 3

# Unchecked votes can't tell a rare class from a common mistake. So the fit starts with a small say beside the untrained
# model, which believes each vote, and earns the rest with checked votes or with a classifier's gain in log likelihood.
FIRST_TRUST, TRUST_EVIDENCE = 0.2, 10.0

# Temperatures divide the log odds. They change how sure a model is, not which class it prefers.
EARLY_CHECKS = 20.0  # The temperature is 2 while no vote has been checked, and halfway down to 1 after this many.
# A team that needs the detailed model also shares mistakes that no model can see in its votes, and each further vote
# on a task tells less than the one before. Both were measured on public crowds.
SHARED_ERROR, SHARED_ERROR_PER_VOTE = 1.8, 0.1
# A model that is in doubt is about right to be. So a temperature acts by this power of the task's top probability.
SURENESS = 8


@dataclass(frozen=True, eq=False)
class Crowd:
    """All that scoring a task needs, apart from its own votes and prior."""

    skill: Fitted[SkillModel]
    n_checks: int
    trust: float
    benefit: Floats  # (K,) of the doubt, for a class that leads a task's votes
    detail: Fitted[ConfusionModel] | None = None
    detail_share: float = 0.0

    @classmethod
    def untrained(cls, n_classes: int) -> "Crowd":
        return cls(_skill_start(np.array([usual_accuracy(n_classes)]), n_classes), 0, 0.0, np.zeros(n_classes))

    def posterior(self, votes: Votes, prior: Floats) -> Floats:
        """(T, K) from the (T, K) or (1, K) log prior."""
        early = 1 + EARLY_CHECKS / (EARLY_CHECKS + self.n_checks)
        prior = prior + self.benefit * (votes.counts == np.maximum(votes.counts.max(axis=1, keepdims=True), 1))
        plain = _tempered(self.skill.posterior(votes, prior), early)
        if self.trust < 1 - NEGLIGIBLE:
            believing = Crowd.untrained(votes.n_classes).skill.posterior(votes, np.zeros((1, votes.n_classes)))
            plain = normalize(plain**self.trust * believing ** (1 - self.trust))
        if self.detail is None:
            return plain
        temperature = early * (SHARED_ERROR + SHARED_ERROR_PER_VOTE * np.maximum(votes.per_task - 1, 0))
        detailed = _tempered(self.detail.posterior(votes, prior), temperature)
        return (1 - self.detail_share) * plain + self.detail_share * detailed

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
        return arrays | {"trust": self.trust, "benefit": self.benefit, "detail_share": self.detail_share}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Crowd":
        skill = Fitted(SkillModel(arrays["skill"]), arrays["skill_shift"])
        detail = Fitted(ConfusionModel(arrays["detail"]), arrays["detail_shift"]) if "detail" in arrays else None
        n_checks, trust, share = int(arrays["n_checks"]), float(arrays["trust"]), float(arrays["detail_share"])
        return cls(skill, n_checks, trust, arrays["benefit"], detail, share)


def fit_crowd(problem: Problem, prior: Prior) -> Crowd:
    votes, n_checks = problem.votes, problem.n_checks
    whole = EM(votes, problem.gold, prior.scores, problem.unused)
    enough = max(SAMPLE_CHECKS, SAMPLE_CHECKS_PER_ROW * votes.n_annotators * votes.n_classes)
    em = whole.sample(enough / n_checks) if n_checks > 2 * enough else whole
    last_rounds = 0 if em is whole else LAST_ROUNDS
    usual, lone = np.exp(prior.scores).mean(axis=0), unproven(prior.gain) * lone_share(problem)

    skill, detail, share = em.run(_skill_start(prior.accuracy, votes.n_classes), SKILL_ROUNDS), None, 0.0
    if n_checks >= MIN_CHECKS and 2 * votes.n_classes**2 * votes.n_annotators <= MAX_CELLS:
        start, anchor = _detail_start(em, usual, lone, prior.gain)
        detail = em.run(start, DETAIL_ROUNDS - last_rounds, anchor)
        lead = em.held_out_likelihood(detail) - em.held_out_likelihood(skill)
        share = float(expit((lead - LEAD_NEEDED) / LEAD_SCALE))
        detail = whole.run(detail, last_rounds, anchor) if share > NEGLIGIBLE else None
    skill = whole.run(skill, last_rounds) if share < 1 - NEGLIGIBLE else skill
    trust = 1 - (1 - FIRST_TRUST) * math.exp(-(n_checks + prior.gain) / TRUST_EVIDENCE)
    shares = (1 - share) * skill.shares(usual) + share * (detail or skill).shares(usual)
    return Crowd(skill, n_checks, trust, benefit_of_doubt(shares, lone), detail, share)


def _tempered(proba: Floats, temperature: Floats | float) -> Floats:
    return normalize(proba ** (1 / (1 + (temperature - 1) * proba.max(axis=1) ** SURENESS))[:, None])


def _skill_start(accuracy: Floats, n_classes: int) -> Fitted[SkillModel]:
    return Fitted.start(*SkillModel.start(accuracy, n_classes), np.zeros(n_classes))


def _detail_start(em: EM, usual: Floats, lone: float, gain: float) -> tuple[Fitted[ConfusionModel], Floats]:
    """From the votes' own shares. The plain model is no start: it gives a lopsided team's favorite class every task.

    Also returns the anchor for EM. Repeats fall on some answers more than on others, which skews the majority's shares.
    So those give way to a typical annotator's as far as the votes are lone.
    """
    votes = em.votes
    say, typical = say_and_typical_shares(votes)
    counts = weighted_counts(votes, say)
    near_majority = with_gold(normalize(counts**2), em.gold) * em.known[:, None]
    accuracy = float(((near_majority * counts).sum() + usual_accuracy(votes.n_classes)) / (counts.sum() + 1))
    shares = normalize(typical**lone * (near_majority.sum(axis=0) + CLASS_SHRINK) ** (1 - lone))
    model = ConfusionModel.start(accuracy, say, votes.n_classes)
    return Fitted.start(model, HARD_SHARE, unproven(gain) * np.log(shares / usual)), ANCHOR * lone * shares
