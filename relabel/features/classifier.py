"""Which classifiers `auto` trains on a project's features."""

import numpy as np

from relabel.aggregation.problem import Problem
from relabel.features import forest, naive_bayes, own_classifier, ridge
from relabel.features.learner import Learner

MIN_TASKS = 20  # With fewer, a classifier's merit can't be told from luck.


def learners(problem: Problem) -> list[Learner]:
    """The classifiers that suit the problem's features: the user's own, or one of each kind."""
    known = np.flatnonzero(problem.known)
    if len(known) < MIN_TASKS or problem.encoded is None:
        return []
    if problem.classifier is not None:
        matrix = problem.matrix
        return [] if matrix is None else [own_classifier.learner(problem.classifier, matrix, known, problem.seed)]
    table, text, n_classes = problem.encoded.table, problem.encoded.text, problem.votes.n_classes
    found = []
    if table is not None:
        found += [ridge.linear(table, known, problem.seed), ridge.radial(table, known, problem.seed)]
        if n_classes <= forest.MAX_CLASSES:
            found.append(forest.learner(table, known, problem.seed))
    if text is not None:
        found.append(ridge.linear(text, known, problem.seed))
        if text.nnz * n_classes <= naive_bayes.MAX_WORK:
            found.append(naive_bayes.learner(text, known))
    return found
