"""A project's labels, from a fresh fit of all its votes."""

from typing import TYPE_CHECKING

import pandas as pd
from sqlalchemy import select

import relabel
from relabel.errors import RelabelError
from relabel.formats.export import Export, export_of
from relabel.questions import aggregate_form
from relabel.questions.methods import check_method
from relabel_backend.jobs.embeddings import embeddings
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.manager.status import shown_reason
from relabel_backend.services import Services
from relabel_backend.store.models import Task
from relabel_backend.store.projects import find_project
from relabel_backend.store.votes import load_material
from relabel_backend.studio.client import StudioError

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def refresh(services: Services, project_id: int) -> None:
    """Read all of the project again."""
    with services.store.session(lock=f"project-{project_id}") as session:
        find_project(session, project_id).sweep_after = 0
    try:
        reconcile_fully(services, project_id)
    except StudioError as error:
        raise StudioError(f"{error} The votes that Relabel has stored can still be exported: use --stored.") from None


def export(services: Services, project_id: int, method: str = "auto") -> Export:
    """From the store as it is. Tasks are named by Label Studio's ids."""
    check_method(method)
    with services.store.session() as session:
        project = find_project(session, project_id)
        material = load_material(session, project).by_id()
        query = select(Task.id, Task.reason, Task.in_window).where(Task.project_id == project_id)
        reasons = {task: shown_reason(project, reason, is_open) for task, reason, is_open in session.execute(query)}
    features = embeddings(services.settings, project.form, material)
    labels = aggregate_form(project.form, *material.arguments, method, features=features)
    return export_of(project.form, material.tasks, labels).with_column("reason", reasons)


def classifier(services: Services, project_id: int) -> "Pipeline":
    """It predicts from the fields that annotators see, and needs only scikit-learn."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        material, form = load_material(session, project), project.form
    question = form.questions[0]
    if len(form.questions) > 1 or question.multiple or question.source:
        raise RelabelError(
            "A classifier is trained for one single-choice question. Train on `--format examples` instead."
        )
    rows = [(task, annotator, answer.get(question.name)) for task, annotator, answer in material.ballots]
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])
    features = pd.DataFrame([form.shown(data) for data in material.tasks.values()], index=list(material.tasks))
    gold = pd.Series({task: answer.get(question.name) for task, answer in material.gold.items()}, dtype=object)
    return relabel.train_classifier(relabel.aggregate(votes, features, gold))
