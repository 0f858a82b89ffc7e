"""A project's status in words."""

from typing import Any

from relabel_backend.manager.audits import AuditRecord
from relabel_backend.manager.status import FitStatus, Status
from relabel_backend.wording import ago, at_least, count, date, percent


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
    if policy["use_predictions"]:
        parts.append("predictions are evidence")
    if policy["routing"]:
        parts.append("a tab per annotator")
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


def describe_outlook(status: Status) -> str:
    return f"Forecast: {status.outlook.headline} {status.outlook.detail}".strip()


def describe_status(status: Status) -> str:
    repeats = f"Open for another label: {status.open:,}." + (f" Repeats stopped: {status.stop}." if status.stop else "")
    lines = [
        f"Project {status.project}, {status.title!r}: {status.mode}. Last read {ago(status.synced_at)}.",
        *([f"PROBLEM: {status.fault}"] if status.fault else []),
        describe_policy(status),
        describe_budget(status),
        repeats,
        "",
        f"Tasks: {status.tasks:,}, of which {status.labeled:,} have a label, from {count(status.votes, 'vote')}.",
        *(f"  {n:>7,}  {reason}" for reason, n in status.reasons.items()),
    ]
    if status.estimated_accuracy is not None:
        audited = ", corrected by an audit" if status.is_corrected else ""
        lines.append(f"Estimated accuracy: {percent(status.estimated_accuracy)}{audited}. An estimate is not proof.")
        lines.append(describe_outlook(status))
        for name, agreement in status.agreement.items():
            lines.append((f"{name}: " if len(status.agreement) > 1 else "") + _describe_agreement(**agreement))
    lines.append(_describe_fit(status.fit))
    rows = [(m.name + (" (excluded)" if m.excluded_at else ""), vars(m)) for m in status.annotators if m.n_labels]
    rows += [(f"{model['id']} (a model)", model) for model in status.models if model["n_labels"]]
    if rows:
        width = max(len("Annotator"), *(len(name) for name, _ in rows))
        lines += ["", f"{'Annotator':<{width}}    Votes  Estimated accuracy"]
        figures = "{n_labels:>7,}  {accuracy:.0%} ({lower:.0%} to {upper:.0%})"
        lines += [f"{name:<{width}}  {figures.format(**row)}" for name, row in rows]
    return "\n".join(lines + ([""] if status.notices else []) + status.notices)


def describe_audit(audit: AuditRecord) -> str:
    draw = (
        f"Audit {audit.number}, {audit.n_sampled:,} of the {audit.population:,} labels frozen on {date(audit.drawn_at)}"
    )
    if found := audit.certificate:
        proof = f"With 95% confidence, at least {at_least(found.lower)} of the frozen labels are right."
        return f"{draw}: {found.n_right:,} right ({percent(found.estimate)}). {proof}"
    so_far = "" if audit.n_right is None else f", {audit.n_right:,} right"
    return f"{draw}: {audit.state}, with {audit.n_answered:,} answered{so_far}."


def _describe_agreement(raw: float | None, alpha: float | None, reason: str | None, typical: Any) -> str:
    if raw is None:
        return f"Agreement: undefined. {reason}"
    corrected = f"undefined. {reason}" if alpha is None else f"{alpha:z.2f}."
    measured = f"Agreement on repeated tasks: {raw:.0%}. Corrected for chance (Krippendorff's alpha): {corrected}"
    estimated = " Estimated for a typical task: {raw:.0%} and {alpha:z.2f}.".format(**typical) if typical else ""
    return measured + estimated


def _describe_fit(fit: FitStatus) -> str:
    last = (
        f"finished {ago(fit.finished_at)}, in {fit.seconds:.1f} s on {count(fit.n_votes, 'vote')}"
        if fit.finished_at
        else ""
    )
    now = {"waiting": " The next is waiting.", "running": " The next is running.", "failed": " The next one failed."}
    return f"Last refit: {last or 'none yet'}.{now.get(fit.state, '')}"
