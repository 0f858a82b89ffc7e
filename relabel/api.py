"""The two calls that most users need."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.coding import check_task_index, encode
from relabel.errors import RelabelError
from relabel.priority import Evidence, find_strategy
from relabel.result import Result
from relabel.states import judge


def aggregate(
    votes: pd.DataFrame,
    features: pd.DataFrame | None = None,
    gold: "pd.Series[Any] | None" = None,
    classes: Iterable[Any] | None = None,
    method: str = "auto",
    seed: int = 0,
) -> Result:
    """Turn votes, a table with the columns task, worker and label, into one label per task."""
    if method not in METHODS:
        raise RelabelError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    if features is not None:
        check_task_index(features.index, "features")
    coded = encode(votes, gold, classes, [] if features is None else [features.index])
    problem = Problem(coded.votes, coded.gold, None if features is None else features.reindex(coded.tasks), seed)
    counts = coded.votes.counts
    proba = METHODS[method](problem) if counts.size else np.zeros(counts.shape)
    return Result(method, coded, problem, judge(proba, counts, coded.gold), coded.notices)


def prioritize(result: Result, strategy: str = "auto") -> "pd.Series[float]":
    """Score each task by what another vote on it is worth. Higher is asked first."""
    chosen, problem = find_strategy(strategy), result.problem
    evidence = Evidence(problem.votes.counts, result.verdicts.proba, *chosen.learn(problem))
    return pd.Series(chosen.score(evidence), result.coded.tasks, name="priority")
