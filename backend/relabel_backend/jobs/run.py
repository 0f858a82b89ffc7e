"""What the steps of one reconcile share."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from relabel.policy import Policy
from relabel_backend.services import Services
from relabel_backend.store.models import Action, Decision, Mode, Project, Task
from relabel_backend.studio.api import Studio


@dataclass
class Run:
    services: Services
    session: Session
    project: Project
    now: float
    unfinished: bool = False  # A step stopped at its limit, and another run should follow at once.
    met_someone: bool = False  # An annotator appeared whose name is not known yet.

    @property
    def studio(self) -> Studio:
        """Commits first, so that no transaction stays open while Label Studio answers.

        The query fails if the connection has gone, and the project's lock with it. The run then ends here.
        """
        self.session.execute(select(1))
        self.session.commit()
        return self.services.studio

    @property
    def policy(self) -> Policy:
        return self.project.policy

    @property
    def steers(self) -> bool:
        """Whether Relabel has taken over the project's queue."""
        return self.project.mode == Mode.CONNECTED and self.project.original_settings is not None

    @property
    def orders(self) -> bool:
        """Whether it orders the queue too. Another model's pre-labels occupy the one setting that this needs."""
        return self.steers and self.policy.prelabels != "keep"

    @property
    def has_scores(self) -> bool:
        return bool(self.tasks(self.query(Task.prediction_id.is_not(None)).limit(1)))

    def query(self, *conditions: ColumnElement[bool]) -> Select[Task]:
        return select(Task).where(Task.project_id == self.project.id, *conditions)

    def tasks(self, query: Select[Task]) -> list[Task]:
        return list(self.session.scalars(query))

    def sweep(self, urgent: bool = False) -> None:
        """Read every task again. If `urgent`, what is known is wrong, and nothing is written until that is done."""
        if urgent:
            self.project.is_synced = False
        if urgent or self.project.sweep_after is None:
            self.project.sweep_after = 0
        self.unfinished = True

    def decide(self, action: Action, reason: str, task: Task | None = None) -> None:
        decision = Decision(project_id=self.project.id, at=self.now, action=action, reason=reason)
        if task:
            decision.task_id, decision.n_votes, decision.confidence = task.id, task.n_votes, task.confidence
        self.session.add(decision)
