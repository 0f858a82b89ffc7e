"""Priority strategies: which task gets the next vote. A new one is a function of Evidence and a line in STRATEGIES."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from relabel.aggregation.problem import Problem
from relabel.errors import RelabelError
from relabel.priority.auto import auto
from relabel.priority.evidence import Evidence
from relabel.priority.label_uncertainty import entropy, estimate_class_prior, lu, nlu
from relabel.priority.model_uncertainty import forest_proba, forest_proba_cv, mu
from relabel.priority.round_robin import grr
from relabel.votes import NO_LABEL, Floats, Ints

__all__ = ["STRATEGIES", "Evidence", "Strategy", "find_strategy"]


@dataclass(frozen=True)
class Strategy:
    score: Callable[[Evidence], Floats]  # (T,) higher is asked first
    forest: Callable[[Any, Ints, int, int], Floats] | None = None  # Where its model uncertainty comes from
    uses_class_prior: bool = False
    non_negative: Callable[[Floats], Floats] = np.asarray  # Keeps the order, for queues that need scores from 0 up

    def learn(self, problem: Problem) -> tuple[Floats, Floats]:
        """The parts of Evidence that take all tasks to compute: (K,) class prior and (T,) model uncertainty."""
        counts = problem.votes.counts
        n_tasks, n_classes = counts.shape
        class_prior = estimate_class_prior(counts) if self.uses_class_prior else np.ones(n_classes) / n_classes
        if self.forest is None:
            return class_prior, np.zeros(n_tasks)
        # The paper trains on majority labels and breaks their ties at random.
        majority = (counts + np.random.default_rng(problem.seed).random(counts.shape) / 2).argmax(axis=1)
        labels = np.where(problem.gold != NO_LABEL, problem.gold, np.where(counts.any(axis=1), majority, NO_LABEL))
        matrix = np.zeros((n_tasks, 0)) if problem.matrix is None else problem.matrix
        return class_prior, mu(self.forest(matrix, labels, n_classes, problem.seed))


STRATEGIES = {
    "auto": Strategy(auto),
    "grr": Strategy(lambda e: grr(e.counts), non_negative=lambda score: 1 / (1 - score)),
    "entropy": Strategy(lambda e: entropy(e.counts)),
    "lu": Strategy(lambda e: lu(e.counts)),
    "nlu": Strategy(lambda e: nlu(e.counts, e.class_prior), uses_class_prior=True),
    "mu": Strategy(lambda e: e.model_uncertainty, forest_proba),
    "mucv": Strategy(lambda e: e.model_uncertainty, forest_proba_cv),
    "lmu": Strategy(lambda e: np.sqrt(e.model_uncertainty * lu(e.counts)), forest_proba),
    "nlmu": Strategy(
        lambda e: np.sqrt(e.model_uncertainty * nlu(e.counts, e.class_prior)), forest_proba, uses_class_prior=True
    ),
}


def find_strategy(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise RelabelError(f"There is no strategy {name!r}. Choose one of: {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
