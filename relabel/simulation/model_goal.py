"""Which strategy buys the best classifier for a cost, when a new task costs `cost_ratio` votes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from relabel.api import aggregate
from relabel.classifier import train_classifier
from relabel.errors import RelabelError
from relabel.goal import model_priority, team_accuracy
from relabel.live import Scorer, refit
from relabel.policy import Policy
from relabel.simulation.costs import cost, generalized_round_robin
from relabel.simulation.datasets import Dataset
from relabel.simulation.replay import shuffled_turns
from relabel.votes import Floats, Ints, Votes

DEFAULT_STRATEGIES = ("model", "single", "grr-3", "grr-5")
# As in the service, tasks are rescored far more often than the model is refitted.
N_REFITS, RESCORES_PER_REFIT = 8, 10


def votes_per_new_task(name: str) -> int | None:
    """GRR's k, or None for the model goal, which decides for itself."""
    prefix, _, k = name.partition("-")
    if prefix == "grr" and k.isdecimal() and int(k) > 0:
        return int(k)
    if name not in ("model", "single"):
        raise RelabelError(
            f"The model goal has no strategy {name!r}. Choose model, single, or grr-K for K votes on each task."
        )
    return 1 if name == "single" else None


def classifier_errors(
    data: Dataset, test: Dataset, pool: Votes, name: str, budgets: Sequence[float], cost_ratio: float, seed: int
) -> Iterator[tuple[float, float]]:
    """Each budget, and the percent of test tasks that the exported classifier gets wrong once it is spent.

    Every strategy gets the same aggregation and training, so they differ only in the votes that they buy.
    """
    rng = np.random.default_rng(seed)
    turn, k = shuffled_turns(pool, rng), votes_per_new_task(name)
    if k is None:
        history = list(follow_model_goal(data, pool, turn, max(budgets), cost_ratio, seed))
        plans = [next(p for p in reversed(history) if cost(p, cost_ratio) <= budget) for budget in budgets]
    else:
        k = min(k, int(pool.per_task.min()))
        plans = [generalized_round_robin(len(data), budget, cost_ratio, k) for budget in budgets]
    for budget, plan in zip(budgets, plans, strict=True):
        predicted = _predict(data, pool.select(turn < plan[pool.task]), test, seed)
        yield budget, 100 * float(np.mean(predicted != test.truth))


def follow_model_goal(
    data: Dataset, pool: Votes, turn: Ints, budget: float, cost_ratio: float, seed: int
) -> Iterator[Ints]:
    """(T,) votes on each task, at the start and after every purchase."""
    plan = np.zeros(len(data), dtype=np.int64)
    yield plan
    limit = np.minimum(pool.per_task, Policy.model_fields["max_labels"].default)
    scorer = Scorer.untrained(data.n_classes)
    context: Floats = np.full((len(data), scorer.context_width), np.nan)
    for step, allowed in enumerate(np.linspace(0, budget, N_REFITS * RESCORES_PER_REFIT + 1)[1:]):
        votes = pool.select(turn < plan[pool.task])
        if step % RESCORES_PER_REFIT == 0 and len(votes):
            scorer, context = refit(votes, data.features, None, seed=seed)
        proba = scorer.score(votes, context).proba
        priority = model_priority(proba, plan, team_accuracy(scorer.annotators), cost_ratio)
        ranked = np.argsort(-priority, kind="stable")
        ranked = ranked[plan[ranked] < limit[ranked]]
        affordable = np.cumsum(1 + cost_ratio * (plan[ranked] == 0)) <= allowed - cost(plan, cost_ratio)
        plan = plan + np.bincount(ranked[affordable], minlength=len(plan))
        yield plan


def _predict(data: Dataset, votes: Votes, test: Dataset, seed: int) -> Ints:
    table = pd.DataFrame({"task": votes.task, "worker": votes.annotator, "label": votes.label})
    result = aggregate(table, data.features, classes=range(data.n_classes), seed=seed)
    if result.labels.nunique() < 2:  # Nothing to tell apart yet, so the best guess is the one class seen.
        return np.full(len(test), votes.counts.sum(axis=0).argmax())
    return np.asarray(train_classifier(result).predict(test.features))
