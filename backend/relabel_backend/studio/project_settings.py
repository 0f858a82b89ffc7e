"""The project settings that Relabel needs, and how to get from one set of them to another."""

from typing import Any

from relabel.policy import BadValues, Policy
from relabel_backend.studio.records import MODEL_VERSION, StudioProject

Values = dict[str, Any]

# Overlap is set task by task, and a skipped task goes to the others.
ALWAYS: Values = {"maximum_annotations": 1, "show_overlap_first": False, "skip_queue": "REQUEUE_FOR_OTHERS"}
# The lowest score is served first, and annotators see no prediction.
BLIND: Values = {"sampling": "Uncertainty sampling", "show_collab_predictions": False, "model_version": MODEL_VERSION}
# One setting picks both the pre-labels and the scores, so with pre-labels the open tasks are served by id.
WITH_PRELABELS: Values = {"sampling": "Sequential sampling"}

MEANINGS = {
    "maximum_annotations": "Annotations per task",
    "show_overlap_first": "Show tasks with overlap first",
    "skip_queue": "Skipped tasks",
    "sampling": "Task sampling",
    "show_collab_predictions": "Use predictions to prelabel tasks",
    "model_version": "Prediction version",
}


def current(project: StudioProject) -> Values:
    return {name: getattr(project, name) for name in MEANINGS} | {"model_version": project.model_version or ""}


def prelabels(project: StudioProject, our_title: str | None) -> str | None:
    """The other model whose predictions annotators see. Adding our backend puts its title in that place."""
    theirs = project.show_collab_predictions and project.model_version not in (MODEL_VERSION, our_title)
    return (project.model_version or None) if theirs else None


def original(project: StudioProject, our_title: str | None, policy: Policy) -> Values:
    """The settings to restore later. Fails if they show pre-labels and the manager hasn't said what to do about it."""
    if policy.prelabels is None and (model := prelabels(project, our_title)):
        problem = (
            f"Project {project.id} shows annotators the pre-labels of {model!r}. Choose: "
            "`--prelabels hide` has them label blind, which is best. `--prelabels keep` leaves the pre-labels, but "
            "then open tasks are served by id, not by doubt, and annotators' agreement is partly that model's."
        )
        raise BadValues({"prelabels": problem})
    return current(project) | ({"model_version": ""} if project.model_version in (MODEL_VERSION, our_title) else {})


def wanted(project: StudioProject, policy: Policy, before: Values) -> Values:
    if policy.prelabels != "keep":
        return ALWAYS | BLIND
    was_blind = project.model_version == MODEL_VERSION
    return ALWAYS | WITH_PRELABELS | ({name: before[name] for name in BLIND if name != "sampling"} if was_blind else {})


def to_restore(project: StudioProject, policy: Policy, before: Values) -> Values:
    """Pre-labels that were kept stayed the manager's to change. Deleting the scores can blank their version."""
    if policy.prelabels != "keep" or project.model_version == MODEL_VERSION:
        return before
    return current(project) | {name: before[name] for name in ALWAYS | WITH_PRELABELS}


def difference(project: StudioProject, target: Values) -> Values:
    """Empty if nothing differs. Our own change comes back as an event, so anything else would loop."""
    values = current(project)
    changes = {name: value for name, value in target.items() if values[name] != value}
    if changes.get("show_collab_predictions") is False and "model_version" in target:
        changes["model_version"] = target["model_version"]  # Alone, that setting blanks the version.
    return changes
