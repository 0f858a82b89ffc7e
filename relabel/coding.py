"""The user's tables, checked and turned into integer codes. Nothing past this point sees their ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from relabel.errors import RelabelError
from relabel.votes import NO_LABEL, Floats, Ints, Votes

COLUMNS = ("task", "worker", "label")
MAX_CELLS = 200_000_000  # Tasks times classes. `auto` needs about 60 bytes for each.
SHOWN_VALUES = 5  # Enough for a message to show the pattern in what is wrong.


@dataclass(frozen=True, eq=False)
class Coded:
    """Coded votes and gold, with the ids that the codes stand for."""

    votes: Votes
    gold: Ints  # (T,) NO_LABEL where there is none
    tasks: pd.Index
    annotators: pd.Index
    classes: pd.Index
    notices: list[str]


def encode(
    table: pd.DataFrame,
    gold: "pd.Series[Any] | None" = None,
    classes: Iterable[Any] | None = None,
    more_tasks: Iterable[pd.Index] = (),
) -> Coded:
    """Code ids in sorted order and sort the votes, so that the order of the rows can't change a result."""
    _check_columns(table)
    notices: list[str] = []
    gold = _known(gold)
    task, tasks = _factorize(table["task"], [gold.index, *more_tasks])
    annotator, annotators = _factorize(table["worker"])
    label, class_index = _code_labels(table["label"], gold, classes)
    if len(tasks) * len(class_index) > MAX_CELLS:
        raise RelabelError(
            f"{len(tasks):,} tasks times {len(class_index):,} classes is over the limit of {MAX_CELLS:,} "
            "probabilities. Check that `label` holds choices and not free text, or aggregate the tasks in parts."
        )

    keep = np.ones(len(table), dtype=bool)
    for codes, lack in ((task, "task"), (annotator, "worker"), (label, "label")):
        if dropped := int(np.count_nonzero(keep & (codes < 0))):
            notices.append(f"Left out {_count(dropped, 'row')} with no {lack}. Fill in `{lack}` to make them count.")
            keep &= codes >= 0
    if not keep.all():
        task, annotator, label = task[keep], annotator[keep], label[keep]

    latest = _latest(task, annotator, len(annotators))
    if repeats := len(task) - len(latest):
        notices.append(
            f"Left out {_count(repeats, 'earlier vote')} by an annotator who voted on the same task again: the last "
            "row counts. If these came from different people, give each their own `worker`."
        )
    if len(latest) == 0:
        notices.append("There are no votes, so there is nothing to learn from yet.")
    votes = Votes(task[latest], annotator[latest], label[latest], len(tasks), len(annotators), len(class_index))

    gold_codes = np.full(len(tasks), NO_LABEL)
    gold_codes[tasks.get_indexer(gold.index)] = class_index.get_indexer(pd.Index(gold))
    return Coded(votes, gold_codes, tasks.rename("task"), annotators.rename("worker"), class_index, notices)


def code_probabilities(table: pd.DataFrame, coded: Coded) -> Floats:
    """(T, K) the user's own class probabilities, with a row of NaN for a task that they don't cover."""
    if len(unknown := table.columns[coded.classes.get_indexer(table.columns) < 0]) or table.columns.has_duplicates:
        raise RelabelError(
            f"`probabilities` needs one column per class, named like it ({_listed(coded.classes)}), but has "
            f"{_listed(unknown if len(unknown) else table.columns)}. Rename them, or declare all classes in `classes`."
        )
    values = table.apply(pd.to_numeric, errors="coerce")
    if ((values.isna() & table.notna()) | (values < 0) | (values > 1 + 1e-6)).any(axis=None):
        raise RelabelError("`probabilities` must hold numbers from 0 to 1. Pass predict_proba's output, not scores.")
    values = values.reindex(columns=coded.classes, fill_value=0.0).reindex(coded.tasks)
    return np.asarray(values.to_numpy(float, na_value=np.nan))


def task_index(table: pd.DataFrame, name: str) -> pd.Index:
    if not isinstance(table, pd.DataFrame):
        raise RelabelError(f"`{name}` is a {type(table).__name__}. Pass a pandas DataFrame indexed by task.")
    check_task_index(table.index, name)
    return table.index


def check_task_index(index: pd.Index, name: str) -> None:
    """Refuse a table that is meant to have one row per task and doesn't."""
    if isinstance(index, pd.MultiIndex) or index.hasnans:
        raise RelabelError(f"`{name}` must be indexed by task, with one id in every row. Use .set_index('task').")
    if index.has_duplicates:
        repeated = _listed(index[index.duplicated()].unique())
        raise RelabelError(f"`{name}` has several rows for the tasks {repeated}. Keep one row per task.")


def _check_columns(table: pd.DataFrame) -> None:
    if not isinstance(table, pd.DataFrame):
        raise RelabelError(
            f"`votes` is a {type(table).__name__}. Pass a pandas DataFrame with the columns task, worker and label."
        )
    found = list(table.columns)
    if missing := [name for name in COLUMNS if name not in found]:
        raise RelabelError(
            f"The votes have no column {' or '.join(map(repr, missing))}; their columns are {found}. "
            f"Rename the right one, as in votes.rename(columns={{'old name': {missing[0]!r}}})."
        )
    if repeated := [name for name in COLUMNS if found.count(name) > 1]:
        raise RelabelError(f"The votes have several columns named {repeated[0]!r}. Keep one.")


def _known(gold: "pd.Series[Any] | None") -> "pd.Series[Any]":
    if gold is None:
        return pd.Series([], dtype=object)
    if not isinstance(gold, pd.Series):
        raise RelabelError(f"`gold` is a {type(gold).__name__}. Pass a pandas Series of labels, indexed by task.")
    check_task_index(gold.index, "gold")
    return gold.dropna()


def _code_labels(
    labels: "pd.Series[Any]", gold: "pd.Series[Any]", classes: Iterable[Any] | None
) -> tuple[Ints, pd.Index]:
    codes, seen = _factorize(labels, [_factorize(gold.rename("gold"))[1]])
    if classes is None:
        return codes, seen
    declared = pd.Index(list(classes) if pd.api.types.is_list_like(classes) else [], tupleize_cols=False)
    if declared.empty or declared.has_duplicates or declared.hasnans:
        raise RelabelError(f"`classes` is {classes!r}. Pass a list that names each possible label once.")
    position = declared.get_indexer(seen)
    if (position < 0).any():
        raise RelabelError(
            f"The labels {_listed(seen[position < 0])} are not among the classes {_listed(declared)}. "
            "Add them to `classes`, or correct their spelling or type."
        )
    return np.append(position, NO_LABEL)[codes], declared


def _factorize(column: "pd.Series[Any]", more: Iterable[pd.Index] = ()) -> tuple[Ints, pd.Index]:
    """Codes into the sorted distinct values of `column` and `more`; -1 for a missing value."""
    try:
        codes, seen = pd.factorize(column)
    except TypeError as error:
        raise RelabelError(
            f"`{column.name}` holds lists or other collections. Each label must be one choice: "
            "for a multi-label question, aggregate one yes-or-no column per choice."
        ) from error
    seen = _plain(pd.Index(seen))
    values = seen
    for other in more:
        unseen = _plain(other[seen.get_indexer(other) < 0])
        if len(unseen):
            values = values.append(unseen).unique() if len(values) else unseen
    try:
        values = values.sort_values()
    except TypeError:  # Mixed types, such as 1 and "a", have no order of their own.
        values = values[np.argsort([f"{type(value).__name__} {value}" for value in values])]
    return np.append(values.get_indexer(seen), -1)[codes], values


def _plain(index: pd.Index) -> pd.Index:
    """A categorical's values, without its unused categories and its own order."""
    return index.astype(index.categories.dtype) if isinstance(index, pd.CategoricalIndex) else index


def _latest(task: Ints, annotator: Ints, n_annotators: int) -> Ints:
    """The last row of each task and annotator, sorted by task and then annotator."""
    pair = task.astype(np.int64) * n_annotators + annotator
    order = np.argsort(pair)  # Several times faster than a stable sort
    starts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    return order if len(starts) == len(order) else np.maximum.reduceat(order, starts)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _listed(values: pd.Index) -> str:
    shown = ", ".join(map(repr, values[:SHOWN_VALUES].tolist()))
    return shown if len(values) <= SHOWN_VALUES else f"{shown} and {len(values) - SHOWN_VALUES:,} more"
