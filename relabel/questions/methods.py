"""A whole project's labels by any aggregation method, in one go."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.errors import RelabelError
from relabel.formats.form import Answer, Data, Form
from relabel.questions.features import features_of
from relabel.questions.fitted import fit_poll
from relabel.questions.labels import Labels, combine
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Plan, cut
from relabel.questions.poll import Ballot, Key, code, in_key_order
from relabel.verdicts import COUNTING, verdicts_by


def aggregate_form(
    form: Form,
    tasks: Mapping[Key, Data],
    ballots: Iterable[Ballot],
    gold: Mapping[Key, Answer] | None = None,
    evidence: Iterable[Ballot] = (),
    method: str = "auto",
    seed: int = 0,
    features: pd.DataFrame | None = None,
) -> Labels:
    """The inputs are those of `refit`. Tasks come back sorted. Only `auto` gives them priorities."""
    check_method(method)
    counting = method in COUNTING
    poll = code(form, in_key_order(tasks), ballots, gold, () if counting else evidence)
    if method == "auto":
        return fit_poll(poll, "auto", seed, features)[1]
    parts = [part for replies in poll.replies for part in cut(replies, Plan.of(replies))]
    tables = [None] * len(parts) if counting else features_of(poll, parts, features)
    weighed = []
    for part, table in zip(parts, tables, strict=True):
        verdicts = verdicts_by(method, Problem(part.votes, part.gold, table, seed), part.human_votes.counts)
        weighed.append(Weighed(part, verdicts, np.zeros(len(part.task))))
    return combine(poll, weighed)


def check_method(method: str) -> None:
    if method not in METHODS:
        raise RelabelError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
