"""What `aggregate` returns: the engine's arrays under the user's own ids."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from relabel.aggregation.problem import Problem
from relabel.agreement import Agreement, agreement
from relabel.annotators import Annotators
from relabel.coding import Coded
from relabel.states import Verdicts
from relabel.votes import NO_LABEL


class Result:
    """One label per task, and how far it can be trusted. Every Series and `proba` share one index of tasks."""

    def __init__(self, method: str, coded: Coded, problem: Problem, verdicts: Verdicts, notices: list[str]) -> None:
        self.method = method
        self.coded = coded
        self.problem = problem
        self.verdicts = verdicts
        self.notices = notices  # Sentences that say what was left out, and why.

    def __repr__(self) -> str:
        votes = self.coded.votes
        return f"<Result of {self.method}: {votes.n_tasks:,} tasks, {len(votes):,} votes, {votes.n_classes:,} classes>"

    @cached_property
    def labels(self) -> "pd.Series[Any]":
        """Missing for a task with neither a vote nor gold."""
        classes, codes = self.coded.classes, self.verdicts.label
        if (codes == NO_LABEL).any():
            # NumPy's integers and booleans have no missing value, and would come back as floats.
            classes = classes.astype(object) if classes.dtype.kind in "iub" else classes
            classes = classes.insert(len(classes), np.nan)
        return pd.Series(classes[codes], self.coded.tasks, name="label")

    @cached_property
    def proba(self) -> pd.DataFrame:
        return pd.DataFrame(self.verdicts.proba, self.coded.tasks, self.coded.classes)

    @cached_property
    def confidence(self) -> "pd.Series[float]":
        """The probability of the likeliest class."""
        return pd.Series(self.verdicts.confidence, self.coded.tasks, name="confidence")

    @cached_property
    def states(self) -> "pd.Series[str]":
        return pd.Series(self.verdicts.state, self.coded.tasks, name="state")

    @cached_property
    def n_labels(self) -> "pd.Series[int]":
        return pd.Series(self.coded.votes.per_task, self.coded.tasks, name="n_labels")

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """`n_labels`, estimated `accuracy`, and its 95% interval from `lower` to `upper`."""
        record = Annotators.against(self.coded.votes, self.verdicts.proba)
        columns = {name: getattr(record, name) for name in ("n_labels", "accuracy", "lower", "upper")}
        return pd.DataFrame(columns, self.coded.annotators)

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.coded.votes.counts)

    @cached_property
    def estimated_accuracy(self) -> float:
        """The mean confidence of the tasks that have a label, or 0 if none has. An estimate, not a bound."""
        confidence = self.verdicts.confidence[self.verdicts.label != NO_LABEL]
        return float(confidence.mean()) if len(confidence) else 0.0
