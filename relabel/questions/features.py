"""What the classifier of each part gets to see."""

import pandas as pd

from relabel.questions.parts import Asks, Part
from relabel.questions.poll import Poll

MAX_CLASSIFIERS = 16  # Per form. They are nearly all of a refit's time, and a rare box has too few ticks to learn from.


def features_of(poll: Poll, parts: list[Part], more: pd.DataFrame | None) -> list[pd.DataFrame | None]:
    """For each part, a row of features for each of its rows: what annotators see, and `more`, indexed by task."""
    table = pd.DataFrame([poll.form.shown(data) for data in poll.data], index=range(len(poll.tasks)))
    if more is not None:
        table = pd.concat([table, more.reindex(poll.tasks).set_axis(table.index)], axis=1)
    able = [] if table.empty else [part for part in parts if not part.is_shared]
    chosen = sorted(able, key=_claim, reverse=True)[:MAX_CLASSIFIERS]
    return [table.iloc[part.task] if part in chosen else None for part in parts]


def _claim(part: Part) -> tuple[bool, int]:
    """Whole questions go before boxes, and then those with the most votes outside their commonest class."""
    per_class = part.votes.counts.sum(axis=0)
    return part.asks == Asks.WHICH, int(per_class.sum() - per_class.max())
