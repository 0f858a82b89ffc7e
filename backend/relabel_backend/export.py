"""A project's labels, from a fresh fit of all its votes."""

from dataclasses import dataclass

import pandas as pd
from sqlalchemy import select

import relabel
from relabel.formats.labeling_config import parse_question
from relabel.formats.labels import label_table
from relabel.result import Result
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.jobs.refit import refit
from relabel_backend.services import Services
from relabel_backend.status import shown_reason
from relabel_backend.store.models import Task
from relabel_backend.store.projects import find_project
from relabel_backend.store.votes import load_ballots, load_features


@dataclass(frozen=True)
class Export:
    result: Result
    table: pd.DataFrame


def refresh(services: Services, project_id: int) -> None:
    """Read all of the project again, and refit."""
    with services.store.lock(f"project-{project_id}"), services.store.session() as session:
        project = find_project(session, project_id)
        project.sweep_after = 0
    reconcile_fully(services, project_id)
    refit(services.store, project_id, services.clock)
    reconcile_fully(services, project_id)


def export(services: Services, project_id: int, method: str = "auto") -> Export:
    with services.store.session() as session:
        project = find_project(session, project_id)
        classes = parse_question(project.label_config).classes
        features, ballots = load_features(session, project), load_ballots(session, project, classes)
        query = select(Task.key, Task.id, Task.reason, Task.in_window).where(Task.project_id == project_id)
        rows = session.execute(query).all()
    ids = pd.Series({key: task_id for key, task_id, _, _ in rows}, dtype="int64")
    # Each query sees the store at its own moment, and a task may come or go between them.
    features = features.reindex(ids.index).set_axis(ids.to_list())
    votes = ballots.votes[ballots.votes["task"].isin(ids.index)].assign(task=lambda votes: votes["task"].map(ids))
    gold = ballots.gold[ballots.gold.index.isin(ids.index)].rename(ids.to_dict())
    result = relabel.aggregate(votes, features, gold, classes, method)
    reasons = {task_id: shown_reason(project, reason, in_window) for _, task_id, reason, in_window in rows}
    table = label_table(result).sort_values("task", ignore_index=True)
    return Export(result, table.assign(reason=table["task"].map(reasons)))
