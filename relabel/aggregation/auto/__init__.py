"""The default method: a model of the team, over a prior from classifiers that never saw the task's own votes.

docs/engine.md explains it, and docs/benchmarks.md measures what each part contributes.
"""

import numpy as np

from relabel.aggregation.auto.crowd import Crowd, fit_crowd
from relabel.aggregation.auto.prior import fit_prior
from relabel.aggregation.auto.skill import usual_accuracy
from relabel.aggregation.problem import Problem
from relabel.features.learner import Learner, as_scores
from relabel.states import with_gold
from relabel.votes import Floats

# The classifiers learn a second time from the labels that they helped to make, once there are this many checked votes
# per task. With fewer, those labels are mostly their own opinion.
RELEARN_AT = 0.15


def auto(problem: Problem) -> Floats:
    crowd, prior = fit(problem)
    return crowd.posterior(problem.votes, prior)


def fit(problem: Problem) -> tuple[Crowd, Floats]:
    """The team's model and the tasks' log prior, which is (T, K), or (1, K) if nothing tells tasks apart."""
    votes = problem.votes
    if votes.n_classes == 1 or not problem.known.any():
        return Crowd.untrained(votes.n_classes), np.full((1, votes.n_classes), -np.log(votes.n_classes))
    prior = fit_prior(problem, [], np.array([usual_accuracy(votes.n_classes)]))
    crowd = fit_crowd(problem, prior)

    given = [] if problem.probabilities is None else [as_scores(problem.probabilities)]
    classifiers = _classifiers(problem)
    relearn = classifiers and problem.n_checks >= RELEARN_AT * problem.known.sum()
    for _ in range(2 if relearn else 1 if given or classifiers else 0):
        targets = with_gold(crowd.posterior(votes, prior.scores), problem.gold)[problem.known]
        known_prior = np.broadcast_to(prior.scores, votes.counts.shape)[problem.known]
        hints = given + [learn(targets, known_prior) for learn in classifiers]
        prior = fit_prior(problem, hints, crowd.skill.model.accuracy[0])
        crowd = fit_crowd(problem, prior)
    return crowd, prior.scores


def _classifiers(problem: Problem) -> list[Learner]:
    if problem.features is None:
        return []
    from relabel.features.classifier import learners  # Loads scikit-learn, which takes a second.

    return learners(problem)
