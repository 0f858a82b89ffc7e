"""A project's status in words."""

import time

from relabel_backend.status import FitStatus, Status


def describe_policy(status: Status) -> str:
    policy = status.policy
    if policy is None:
        return "Policy: none."
    parts = [f"{policy['min_labels']} to {policy['max_labels']} labels per task", f"strategy {policy['strategy']}"]
    parts.append(f"target {policy['target']:.1%}" if policy["target"] else "no target")
    if policy["goal"] == "model":
        parts.append(f"goal: the best classifier, at a cost ratio of {policy['cost_ratio']:g}")
    if policy["ground_truth_is_gold"]:
        parts.append("ground truth is gold")
    if policy["prelabels"] == "keep":
        parts.append("pre-labels kept")
    return f"Policy: {', '.join(parts)}{', paused' if policy['paused'] else ''}."


def describe_budget(status: Status) -> str:
    if status.budget is None or status.left is None:
        pending = " The budget is set when the first tasks are imported." if status.policy else ""
        return f"Spent: {status.spent:,} labels.{pending}"
    reserved = min(status.first_labels_missing, status.left)
    return (
        f"Budget: {status.budget:,} labels. {status.spent:,} spent and {status.left:,} left: "
        f"{reserved:,} for first labels and {status.left - reserved:,} for repeats."
    )


def describe_status(status: Status) -> str:
    repeats = f"Open for another label: {status.open:,}." + (f" Repeats stopped: {status.stop}." if status.stop else "")
    lines = [
        f"Project {status.project}, {status.title!r}: {status.mode}. Last in step {_ago(status.synced_at)}.",
        *([f"PROBLEM: {status.fault}"] if status.fault else []),
        describe_policy(status),
        describe_budget(status),
        repeats,
        "",
        f"Tasks: {status.tasks:,}, of which {status.labeled:,} have a label, from {status.votes:,} votes.",
        *(f"  {count:>7,}  {reason}" for reason, count in status.reasons.items()),
    ]
    if status.estimated_accuracy is not None:
        lines.append(f"Estimated accuracy: {status.estimated_accuracy:.1%}. This is the model's estimate, not proof.")
    if status.agreement and status.votes:
        lines.append(_describe_agreement(**status.agreement))
    lines.append(_describe_fit(status.fit))
    if status.annotators:
        width = max(len(row["name"]) for row in [*status.annotators, {"name": "Annotator"}])
        lines += ["", f"{'Annotator':<{width}}    Votes  Estimated accuracy"]
        lines += [
            "{name:<{width}}  {n_labels:>7,}  {accuracy:.0%} ({lower:.0%} to {upper:.0%})".format(**row, width=width)
            for row in status.annotators
        ]
    return "\n".join(lines + ([""] if status.notices else []) + status.notices)


def _describe_agreement(raw: float | None, alpha: float | None, reason: str | None) -> str:
    if raw is None:
        return f"Agreement: undefined. {reason}"
    corrected = f"undefined. {reason}" if alpha is None else f"{alpha:.2f}."
    return f"Agreement on repeated tasks: {raw:.0%}. Corrected for chance (Krippendorff's alpha): {corrected}"


def _describe_fit(fit: FitStatus) -> str:
    last = (
        f"finished {_ago(fit.finished_at)}, in {fit.seconds:.1f} s on {fit.n_votes:,} votes" if fit.finished_at else ""
    )
    now = {"waiting": " The next is waiting.", "running": " The next is running.", "failed": " The next one failed."}
    return f"Last refit: {last or 'none yet'}.{now.get(fit.state, '')}"


def _ago(moment: float | None) -> str:
    if moment is None:
        return "never"
    seconds = max(time.time() - moment, 0)
    size, unit = next((u for u in ((86400, "days"), (3600, "h"), (60, "min")) if seconds >= 2 * u[0]), (1, "s"))
    return f"{seconds / size:.0f} {unit} ago"
