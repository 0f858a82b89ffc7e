"""A project's labels, from a fresh fit of all its votes."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sqlalchemy import select

import relabel
from relabel.errors import RelabelError
from relabel.formats.export import export_of
from relabel.formats.writers import WRITERS, Writer
from relabel.questions import aggregate_form
from relabel.questions.methods import check_method
from relabel.states import UNLABELED
from relabel.votes import Floats, Ints
from relabel_backend.jobs.embeddings import embeddings
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.manager.status import shown_reason
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Task
from relabel_backend.store.projects import find_project
from relabel_backend.store.shards import Shards
from relabel_backend.store.votes import KEYS_PER_QUERY, load_material
from relabel_backend.studio.client import StudioError

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def refresh(services: Services, project_id: int) -> None:
    """Read all of the project again."""
    with services.store.session(lock=locks.reconcile(project_id)) as session:
        find_project(session, project_id).sweep_after = 0
    try:
        reconcile_fully(services, project_id)
    except StudioError as error:
        raise StudioError(f"{error} The votes that Relabel has stored can still be exported: use --stored.") from None


@dataclass(frozen=True, eq=False)
class Exported:
    table: pd.DataFrame  # for its writer to encode
    estimated_accuracy: float


def export(services: Services, project_id: int, method: str = "auto", writer: Writer = WRITERS["csv"]) -> Exported:
    """From the store as it is. Tasks are named by Label Studio's ids."""
    check_method(method)
    with services.store.session() as session:
        project = find_project(session, project_id)
        query = select(Task.id, Task.reason, Task.in_window).where(Task.project_id == project_id)
        rows = session.execute(query.execution_options(yield_per=KEYS_PER_QUERY))
        reasons = {task: sys.intern(str(shown_reason(project, reason, is_open))) for task, reason, is_open in rows}

        def weigh(keys: Ints) -> tuple[pd.DataFrame, Floats]:
            material = load_material(session, project, keys).by_id()
            session.commit()
            features = embeddings(services.settings, project.form, material)
            labels = aggregate_form(project.form, *material.arguments, method, features=features)
            table = writer.tabulate(export_of(project.form, material.tasks, labels).with_column("reason", reasons))
            return table, labels.confidence[labels.state != UNLABELED]

        tables, confidences = zip(*map(weigh, Shards.of(session, project).all), strict=True)
    confidence = np.concatenate(confidences)
    table = pd.concat(tables).sort_values("task", kind="stable", ignore_index=True)
    return Exported(table, float(confidence.sum()) / max(len(confidence), 1))


def classifier(services: Services, project_id: int) -> "Pipeline":
    """It predicts from the fields that annotators see, and needs only scikit-learn."""
    with services.store.session() as session:
        project = find_project(session, project_id)
        material, form = load_material(session, project, Shards.of(session, project).voted[0]), project.form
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
