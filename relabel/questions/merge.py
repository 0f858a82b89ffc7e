"""One fit out of those of a very large project's shards."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from relabel.questions.fitted import Fitted


def merge(first: Fitted, other: Fitted) -> Fitted:
    """The team's model stays that of `first`. `other` adds its counts, and what its classifiers say of its tasks."""
    offset, parts = len(first.positions), dict(first.parts)
    for key, theirs in other.parts.items():
        if ours := parts.get(key):
            tasks, context = np.append(ours.tasks, theirs.tasks + offset), np.vstack([ours.context, theirs.context])
            parts[key] = replace(ours, tasks=tasks, context=context)
    positions = first.positions | {task: position + offset for task, position in other.positions.items()}
    return replace(first, positions=positions, parts=parts, report=_report(first.report, other.report))


def _report(first: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return {
        "n_votes": first["n_votes"] + other["n_votes"],
        "annotators": _records(first["annotators"] + other["annotators"]),
        "models": _records(first["models"] + other["models"]),
        "questions": {
            name: ours | {"confusions": _confusions(ours["confusions"] + other["questions"][name]["confusions"])}
            for name, ours in first["questions"].items()
        },
    }


def _records(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each voter's first, with the labels of all."""
    merged: dict[Any, dict[str, Any]] = {}
    for record in records:
        seen = merged.setdefault(record["id"], record | {"n_labels": 0})
        seen |= (record if seen["accuracy"] is None else {}) | {"n_labels": seen["n_labels"] + record["n_labels"]}
    return list(merged.values())


def _confusions(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
    counts: Counter[tuple[str, str]] = Counter()
    for cell in cells:
        counts[cell["label"], cell["vote"]] += cell["count"]
    return [{"label": label, "vote": vote, "count": n} for (label, vote), n in counts.most_common()]
