"""The two calls that most users need."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.coding import Coded, code_probabilities, encode, task_index
from relabel.errors import RelabelError
from relabel.priority import Evidence, find_strategy
from relabel.result import Result
from relabel.verdicts import verdicts_by


def aggregate(
    votes: pd.DataFrame,
    features: pd.DataFrame | None = None,
    gold: "pd.Series[Any] | None" = None,
    classes: Iterable[Any] | None = None,
    method: str = "auto",
    seed: int = 0,
    *,
    classifier: Any = None,
    probabilities: pd.DataFrame | None = None,
) -> Result:
    """Turn votes, a table with the columns task, worker and label, into one label per task.

    `features` and `gold` are indexed by task, and `classes` lists the possible labels where the votes may not show
    them all. The method `auto` can also use your own scikit-learn `classifier` on the features, or your model's
    out-of-sample `probabilities`: a row per task and a column per class.

    >>> votes = pd.DataFrame({"task": [1, 1, 1], "worker": ["a", "b", "c"], "label": ["cat", "cat", "dog"]})
    >>> aggregate(votes).labels.to_dict()
    {1: 'cat'}
    """
    _check_options(method, seed, features, classifier, probabilities)
    given = {"features": features, "probabilities": probabilities}
    indexes = {name: task_index(table, name) for name, table in given.items() if table is not None}
    coded = encode(votes, gold, classes, indexes.values())
    problem = Problem(
        coded.votes,
        coded.gold,
        None if features is None else features.reindex(coded.tasks),
        seed,
        classifier,
        None if probabilities is None else code_probabilities(probabilities, coded),
    )
    indexes |= {} if gold is None else {"gold": gold.index}
    notices = coded.notices + _mismatches(coded, indexes)
    return Result(method, coded, problem, verdicts_by(method, problem, coded.votes.counts), notices)


def prioritize(result: Result, strategy: str = "auto") -> "pd.Series[float]":
    """Score each task by what another vote on it is worth. Higher is asked first."""
    chosen, problem = find_strategy(strategy), result.problem
    if chosen.forest is not None and problem.features is None:
        raise RelabelError(
            f"The strategy {strategy!r} trains a classifier. Pass `features` to aggregate, or use 'nlu'."
        )
    if result.verdicts.proba.size == 0:
        return pd.Series(0.0, result.coded.tasks, name="priority")
    evidence = Evidence(problem.votes.counts, result.verdicts.proba, *chosen.learn(problem))
    return pd.Series(chosen.score(evidence), result.coded.tasks, name="priority")


def _check_options(method: str, seed: int, features: Any, classifier: Any, probabilities: Any) -> None:
    if method not in METHODS:
        raise RelabelError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise RelabelError(f"`seed` is {seed!r}. Pass a whole number from 0 to 2**32 - 1.")
    if method != "auto" and (classifier is not None or probabilities is not None):
        raise RelabelError(f"The method {method!r} can't use `classifier` or `probabilities`. Use method='auto'.")
    if classifier is not None:
        if features is None:
            raise RelabelError("A `classifier` needs something to learn from. Pass `features` too.")
        from relabel.features.own_classifier import check_classifier  # Loads scikit-learn, which takes a second.

        check_classifier(classifier)


def _mismatches(coded: Coded, indexes: dict[str, pd.Index]) -> list[str]:
    """A table that shares no task with the votes nearly always has its ids in a column, or of another type."""
    if not indexes or len(coded.votes) == 0:
        return []
    voted = coded.tasks[coded.votes.per_task > 0]
    return [
        f"No task in `{name}` has a vote, so it tells nothing about the others. Its index starts with "
        f"{index[:1].tolist()[0]!r}, and a task in the votes is {voted[:1].tolist()[0]!r}: index it by the same ids."
        for name, index in indexes.items()
        if len(index) and (voted.get_indexer(index) < 0).all()
    ]
