"""Between a policy and the fields of its form."""

import re
from collections.abc import Mapping
from typing import Any

from relabel.policy import BadValues, Policy

LABELS = {
    "budget": "Budget",
    "target": "Target accuracy",
    "min_labels": "Fewest labels per task",
    "max_labels": "Most labels per task",
    "cost_per_label": "Cost per label",
    "currency": "Currency",
    "paused": "Pause repeats",
    "strategy": "Strategy",
    "goal": "Goal",
    "cost_ratio": "Cost of a new task",
    "ground_truth_is_gold": "Trust annotations flagged as ground truth",
    "use_predictions": "Use other models' predictions as evidence",
    "routing": "Give each annotator a tab of their own",
    "prelabels": "Another model's pre-labels",
}
BOXES = ("paused", "ground_truth_is_gold", "use_predictions", "routing")
MAY_BE_CLEARED = ("target", "cost_per_label", "prelabels")


def to_fields(policy: Policy) -> dict[str, Any]:
    values = policy.model_dump() | {"target": policy.target and 100 * policy.target}
    return {name: f"{value:.10g}" if isinstance(value, float) else value or "" for name, value in values.items()}


def to_changes(fields: Mapping[str, str], current: Policy, has_boxes: bool = True) -> dict[str, Any]:
    """Checked. A blank field keeps its value, unless having none is a choice. A browser omits a box that is off."""
    typed = {name: fields[name].strip() for name in LABELS if name in fields and name not in BOXES}
    changes: dict[str, Any] = {name: text or None for name, text in typed.items() if text or name in MAY_BE_CLEARED}
    changes |= {name: name in fields for name in BOXES if has_boxes}
    if re.fullmatch(r"\d{1,3}([,.\s]\d{3})+", changes.get("budget", "")):
        changes["budget"] = re.sub(r"\D", "", changes["budget"])
    problems = {}
    if text := changes.pop("target", None):
        number = re.fullmatch(r"(\d{1,2}([.,]\d+)?) ?%?", text)
        if number and (share := float(number[1].replace(",", ".")) / 100) > 0.01:
            changes["target"] = round(share, 10)
        else:
            problems["target"] = "Give a percentage above 1 and below 100, such as 98, or leave it empty."
    elif "target" in typed:
        changes["target"] = None
    try:
        current.changed(changes)
    except BadValues as error:
        problems |= {name: _in_form_words(problem) for name, problem in error.problems.items()}
    if problems:
        raise BadValues(problems)
    return changes


def _in_form_words(problem: str) -> str:
    return re.sub(r"^budget\b|\b\w+_\w+\b", lambda name: LABELS.get(name[0], name[0]), problem)
