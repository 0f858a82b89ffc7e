"""What it will cost to finish, and what has been saved."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from relabel.annotators import Annotators
from relabel.correction import Correction
from relabel.forecast import Accuracy, Forecast, Labels, forecast
from relabel.policy import Policy
from relabel.saving import FixedOverlap, fixed_overlap
from relabel_backend.services import Services
from relabel_backend.store.models import Project
from relabel_backend.store.projects import find_project
from relabel_backend.store.sample import Sample
from relabel_backend.store.team import load_team
from relabel_backend.wording import count, percent

MIN_REPEATS = 20  # With fewer, too little is known of the annotators for any forecast.


@dataclass(frozen=True)
class Outlook:
    headline: str
    detail: str = ""
    labels: Labels | None = None  # still needed: for the target, or without one to settle every task that can be
    with_budget: Accuracy | None = None  # what the rest of the budget buys
    falls_short: bool = False  # of the target


def preview(services: Services, project_id: int, changes: dict[str, Any]) -> Outlook:
    """The outlook if the policy had these changes. Nothing is saved."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        return outlook(session, project, project.policy.changed(changes), services.clock())


def outlook(session: Session, project: Project, policy: Policy, now: float) -> Outlook:
    if policy.goal == "model":
        return Outlook("No forecast for this goal.", "It buys the best classifier, and spends the whole budget.")
    if not _knows_the_team(project) or project.fit.sample is None:
        return Outlook("Too early for a forecast.", f"It needs about {MIN_REPEATS} repeated labels to know the team.")
    limit = max(min(policy.max_labels, len(load_team(session, project, now).members)), 1)
    team = tuple((row["n_labels"], row["accuracy"]) for row in project.fit.summary["annotators"] if row["n_labels"])
    at_fit = project.fit.summary["n_tasks"], project.fit.summary["estimated_accuracy"]
    future = _forecast(project.fit.sample, *at_fit, team, limit, min(policy.min_labels, limit), project.correction)

    left = None if policy.budget is None else max(policy.budget - project.spent, 0)
    bought = None if left is None else future.accuracy_after(left)
    if policy.target:
        needed, headline = future.labels_to_reach(policy.target), future.describe(policy.target)
    else:
        needed = future.labels_to_settle()
        headline = _describe_settling(needed, future.accuracy_after())
    if needed.expected is None:
        return Outlook(headline, "Add annotators, raise the limit per task, or lower the target.", needed, bought, True)
    if left is None or bought is None or needed.expected == 0:
        return Outlook(headline, "", needed, bought)
    if needed.expected <= left:
        return Outlook(headline, f"The {count(left, 'label')} left in the budget should be enough.", needed, bought)
    detail = f"The budget has {count(left, 'label')} left, and will end at about {percent(bought.expected)}."
    return Outlook(headline, detail, needed, bought, falls_short=policy.target is not None)


def same_by_fixed_overlap(project: Project) -> FixedOverlap | str | None:
    """What majority vote would need for the present estimate; a sentence if it never gets there; None if too early."""
    tally, summary = project.tally, project.fit.summary
    if not _knows_the_team(project) or tally.estimated_accuracy is None:
        return None
    team = _annotators(tuple((row["n_labels"], row["accuracy"]) for row in summary["annotators"] if row["n_labels"]))
    # The estimate is of whole answers, and an annotator's accuracy is of single questions.
    per_question = tally.estimated_accuracy ** (1 / len(summary["questions"]))
    fixed = fixed_overlap(per_question, tally.labeled, team, summary["n_classes"], len(team.n_labels))
    return fixed or f"Majority vote would fall short even with all {len(team.n_labels)} annotators on every task."


def _knows_the_team(project: Project) -> bool:
    tally = project.tally
    return tally.votes - tally.labeled >= MIN_REPEATS and project.fit.summary.get("n_votes", 0) > MIN_REPEATS


@lru_cache(32)
def _forecast(
    sample: bytes,
    n_tasks: int,
    estimate: float,
    team: tuple[tuple[int, float], ...],
    max_labels: int,
    min_labels: int,
    correction: Correction | None,
) -> Forecast:
    tasks = Sample.from_bytes(sample)
    options: dict[str, Any] = {"min_labels": min_labels, "estimate": estimate, "correction": correction}
    options |= {"votes": tasks.votes, "prior": tasks.prior}
    return forecast(tasks.proba, tasks.n_votes, n_tasks, _annotators(team), max_labels, **options)


def _annotators(team: tuple[tuple[int, float], ...]) -> Annotators:
    return Annotators(np.array([n for n, _ in team]), np.array([accuracy for _, accuracy in team]))


def _describe_settling(needed: Labels, best: Accuracy) -> str:
    if not needed.expected:
        return "This team has settled every task that it can."
    low, expected, high = (f"{round(n or 0, 2 - len(str(n))):,}" for n in (needed.low, needed.expected, needed.high))
    spread = "" if low == high else f", probably between {low} and {high}"
    return f"About {expected} more labels to finish at {percent(best.expected)}{spread}."
