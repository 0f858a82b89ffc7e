"""Stored annotations in the shapes that the engine takes."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel.formats.annotations import Role
from relabel.votes import Ints, Votes
from relabel_backend.store.models import Annotation, Project, Task


@dataclass(frozen=True)
class Ballots:
    """Votes and gold, with tasks named by their keys."""

    votes: pd.DataFrame  # task, worker, label
    gold: "pd.Series[Any]"

    def coded(self, tasks: list[int], annotators: list[int], classes: list[str]) -> tuple[Votes, Ints]:
        """Codes are positions in these lists. Annotators who aren't listed get the codes after them."""
        votes = self.votes[self.votes["task"].isin(tasks)]
        everyone = pd.Index(annotators, dtype="int64").append(pd.Index(votes["worker"], dtype="int64")).unique()
        class_index = pd.Index(classes, dtype=object)
        coded = Votes(
            pd.Index(tasks).get_indexer(pd.Index(votes["task"])),
            everyone.get_indexer(pd.Index(votes["worker"])),
            class_index.get_indexer(pd.Index(votes["label"])),
            len(tasks),
            len(everyone),
            len(classes),
        )
        return coded, class_index.get_indexer(pd.Index(self.gold.reindex(tasks), dtype=object))


def load_ballots(session: Session, project: Project, classes: list[str], tasks: list[int] | None = None) -> Ballots:
    """Of the given task keys, or of the whole project."""
    scope = Annotation.project_id == project.id if tasks is None else Annotation.task_key.in_(tasks)
    columns = Annotation.task_key, Annotation.annotator, Annotation.answer, Annotation.role, Annotation.ground_truth
    query = select(*columns).where(scope, Annotation.task_key.is_not(None), Annotation.answer.is_not(None))
    rows = session.execute(query.order_by(Annotation.updated_at, Annotation.id)).all()
    answers = pd.DataFrame(rows, columns=["task", "worker", "label", "role", "ground_truth"])
    answers = answers[answers["label"].isin(classes)]  # Until a sweep ends, some may be of an earlier config.
    gold = answers[answers["ground_truth"].astype(bool) & project.policy.ground_truth_is_gold]
    return Ballots(
        answers.loc[answers["role"] == Role.VOTE.value, ["task", "worker", "label"]].sort_values(["task", "worker"]),
        gold.drop_duplicates("task", keep="last").set_index("task")["label"],
    )


def load_features(session: Session, project: Project) -> pd.DataFrame:
    """What annotators see of every task, indexed by key. It has no columns if they see only media."""
    rows = session.execute(select(Task.key, Task.shown).where(Task.project_id == project.id).order_by(Task.key)).all()
    return pd.DataFrame([shown for _, shown in rows], index=pd.Index([key for key, _ in rows], dtype="int64"))
