"""Stored annotations and rulings in the shapes that the engine takes. Tasks are named by their keys."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, SupportsInt

from sqlalchemy import Select, false, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from relabel.formats.annotations import Role
from relabel.formats.form import Answer, Data
from relabel.questions import Ballot
from relabel_backend.store.models import Annotation, Annotator, Project, Ruling, Task

KEYS_PER_QUERY = 10_000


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


def load_material(session: Session, project: Project, keys: Iterable[SupportsInt]) -> Material:
    """Of these tasks, in this order. Excluded annotators' votes are left out."""
    wanted = list(map(int, keys))

    def rows(query: Select[*tuple[Any, ...]], key: InstrumentedAttribute[Any]) -> Iterator[Any]:
        for start in range(0, len(wanted), KEYS_PER_QUERY):
            yield from session.execute(query.where(key.in_(wanted[start : start + KEYS_PER_QUERY])))

    policy, excluded = project.policy, excluded_annotators(session, project)
    tasks = list(rows(select(Task.key, Task.id, Task.data, Task.predictions), Task.key))
    data, ids = {row.key: row.data for row in tasks}, {row.key: row.id for row in tasks}
    evidence = [(row.key, *pair) for row in tasks if policy.use_predictions for pair in row.predictions.items()]

    columns = Annotation.task_key, Annotation.annotator, Annotation.answer, Annotation.role, Annotation.ground_truth
    answers = select(Annotation.updated_at, Annotation.id, *columns).where(Annotation.answer.is_not(None))
    ballots: list[Ballot] = []
    gold: dict[int, Answer] = {}
    for *_, key, annotator, answer, role, flagged in sorted(map(tuple, rows(answers, Annotation.task_key))):
        if key in data and answer and annotator not in excluded:
            if role == Role.VOTE:
                ballots.append((key, annotator, answer))
            if flagged and policy.ground_truth_is_gold:
                gold[key] = answer
    rulings = select(Ruling.task_key, Ruling.answer).where(Ruling.is_undone == false()).order_by(Ruling.id)
    gold |= {key: answer for key, answer in rows(rulings, Ruling.task_key) if key in data}
    return Material({key: data[key] for key in wanted if key in data}, ballots, gold, evidence, ids)


def excluded_annotators(session: Session, project: Project) -> frozenset[int]:
    query = select(Annotator.id).where(Annotator.project_id == project.id, Annotator.excluded_at.is_not(None))
    return frozenset(session.scalars(query))
