"""Stored annotations and rulings in the shapes that the engine takes. Tasks are named by their keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, false, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from relabel.formats.annotations import Role
from relabel.formats.form import Answer, Data
from relabel.questions import Ballot
from relabel_backend.store.models import Annotation, Annotator, Project, Ruling, Task


@dataclass(frozen=True)
class Material:
    tasks: dict[int, Data]
    ballots: list[Ballot]  # oldest first
    gold: dict[int, Answer]
    evidence: list[Ballot]  # other models' predictions, if the policy uses them
    ids: dict[int, int]  # each task's id in Label Studio

    @property
    def arguments(self) -> tuple[dict[int, Data], list[Ballot], dict[int, Answer], list[Ballot]]:
        return self.tasks, self.ballots, self.gold, self.evidence

    def by_id(self) -> "Material":
        """With tasks named by Label Studio's ids instead."""
        ids = self.ids
        return Material(
            {ids[key]: data for key, data in self.tasks.items()},
            [(ids[key], annotator, answer) for key, annotator, answer in self.ballots],
            {ids[key]: answer for key, answer in self.gold.items()},
            [(ids[key], model, answer) for key, model, answer in self.evidence],
            {task_id: task_id for task_id in ids.values()},
        )


def load_material(session: Session, project: Project, keys: Sequence[int] | None = None) -> Material:
    """Of these tasks, in this order, or of the whole project. Excluded annotators' votes are left out."""

    def scope(table: type[Task | Annotation | Ruling], key: InstrumentedAttribute[int | None]) -> ColumnElement[bool]:
        return (table.project_id == project.id) & key.is_not(None) if keys is None else key.in_(keys)

    policy, excluded = project.policy, excluded_annotators(session, project)
    tasks = select(Task.key, Task.id, Task.data, Task.predictions).where(scope(Task, Task.key))
    rows = session.execute(tasks).all()
    data, ids = {row.key: row.data for row in rows}, {row.key: row.id for row in rows}
    evidence = [(row.key, *pair) for row in rows if policy.use_predictions for pair in row.predictions.items()]

    columns = Annotation.task_key, Annotation.annotator, Annotation.answer, Annotation.role, Annotation.ground_truth
    answers = select(*columns).where(scope(Annotation, Annotation.task_key), Annotation.answer.is_not(None))
    ballots: list[Ballot] = []
    gold: dict[int, Answer] = {}
    for key, annotator, answer, role, flagged in session.execute(
        answers.order_by(Annotation.updated_at, Annotation.id)
    ):
        if key and key in data and answer and annotator not in excluded:
            if role == Role.VOTE:
                ballots.append((key, annotator, answer))
            if flagged and policy.ground_truth_is_gold:
                gold[key] = answer
    rulings = select(Ruling.task_key, Ruling.answer).where(scope(Ruling, Ruling.task_key), Ruling.is_undone == false())
    gold |= {key: answer for key, answer in session.execute(rulings.order_by(Ruling.id)) if key and key in data}
    order = sorted(data) if keys is None else [key for key in keys if key in data]
    return Material({key: data[key] for key in order}, ballots, gold, evidence, ids)


def excluded_annotators(session: Session, project: Project) -> frozenset[int]:
    query = select(Annotator.id).where(Annotator.project_id == project.id, Annotator.excluded_at.is_not(None))
    return frozenset(session.scalars(query))
