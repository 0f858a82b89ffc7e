"""The tables."""

from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, LargeBinary, MetaData, Text, UniqueConstraint, event
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from relabel.formats.annotations import Role
from relabel.policy import Policy, Reason, Tally
from relabel.states import UNLABELED


class Base(DeclarativeBase):
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        float: Double,
        bytes: LargeBinary,
        dict[str, Any]: JSON(none_as_null=True),
        list[int]: JSON,
        list[str]: JSON,
    }
    # SQLite alters a table by copying it, and needs a name for every constraint to do so.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )


class Mode(StrEnum):
    OBSERVING = "observing"  # reads and scores, and asks for nothing
    CONNECTED = "connected"
    LEAVING = "leaving"  # a disconnect that isn't finished
    DISCONNECTED = "disconnected"


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)  # Label Studio's

    # What people decided.
    mode: Mapped[str] = mapped_column(default=Mode.OBSERVING)
    policy_json: Mapped[dict[str, Any] | None]
    extra_params: Mapped[dict[str, Any] | None]  # as last seen on the Model page; only a change of them is a decision
    backend_url: Mapped[str | None]
    refit_asked_at: Mapped[float] = mapped_column(default=0.0)

    # What was read from Label Studio.
    created_at: Mapped[float | None]
    title: Mapped[str] = mapped_column(default="")
    label_config: Mapped[str] = mapped_column(default="")
    original_settings: Mapped[dict[str, Any] | None]  # from before Relabel took over; None while it hasn't
    n_accounts: Mapped[int] = mapped_column(default=0)
    has_webhook: Mapped[bool] = mapped_column(default=False)
    spent: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0)  # counts the changes that a refit would learn from

    # How far the reading has come.
    is_synced: Mapped[bool] = mapped_column(default=False)  # False until a sweep has replaced what is known to be off
    sweep_after: Mapped[int | None] = mapped_column(BigInteger, default=0)  # the last task id of a sweep under way
    swept_at: Mapped[float] = mapped_column(default=0.0)
    checked_at: Mapped[float] = mapped_column(default=0.0)
    read_at: Mapped[float | None]  # when the last read of changes began
    newest: Mapped[float] = mapped_column(default=0.0)  # the latest updated_at seen, by Label Studio's clock
    newest_seen_at: Mapped[float] = mapped_column(default=0.0)

    # What reconcile worked out.
    basis: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the policy, fit and team that tasks are judged by
    tally_json: Mapped[dict[str, Any]] = mapped_column(default=dict)
    stop: Mapped[str | None]  # why no repeats are asked for
    reorder_credit: Mapped[float] = mapped_column(default=0.0)
    reconciled_at: Mapped[float | None]
    fault: Mapped[str | None]

    fit: Mapped["Fit"] = relationship(lazy="joined")

    @property
    def policy(self) -> Policy:
        """The defaults stand in while nobody has set one, so that an observed project is judged too."""
        return Policy.model_validate(self.policy_json or {})

    @property
    def tally(self) -> Tally:
        return Tally(**self.tally_json)

    @tally.setter
    def tally(self, tally: Tally) -> None:
        self.tally_json = dict(vars(tally))


class PolicyChange(Base):
    __tablename__ = "policy_changes"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    at: Mapped[float]
    source: Mapped[str]
    policy_json: Mapped[dict[str, Any]]


class Fit(Base):
    """A project's latest finished fit, and how the latest attempt went. Only the refit job writes it."""

    __tablename__ = "fits"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    attempted_at: Mapped[float | None]
    error: Mapped[str | None]
    started_at: Mapped[float] = mapped_column(default=0.0)
    finished_at: Mapped[float | None]
    revision: Mapped[int] = mapped_column(default=0)
    classes: Mapped[list[str]] = mapped_column(default=list)
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)
    arrays: Mapped[bytes | None] = mapped_column(deferred=True)


class Annotator(Base):
    __tablename__ = "annotators"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str | None]
    last_active_at: Mapped[float]


class Annotation(Base):
    """A row outlives the annotation that it mirrors, without a task, because a deleted annotation stays spent."""

    __tablename__ = "annotations"
    __table_args__ = (Index(None, "project_id", "created_at"), Index(None, "task_key", "annotator"))

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    task_key: Mapped[int | None] = mapped_column(ForeignKey("tasks.key"))
    annotator: Mapped[int]
    role: Mapped[str]
    answer: Mapped[str | None]
    ground_truth: Mapped[bool]
    is_paid: Mapped[bool]
    lead_time: Mapped[float | None]
    created_at: Mapped[float]
    updated_at: Mapped[float]


class Staleness(IntEnum):
    FRESH = 0
    OUTDATED = 1  # judged by an earlier policy, fit or team
    URGENT = 2  # must be judged again before anything is asked


class Task(Base):
    __tablename__ = "tasks"
    __table_args__ = (
        UniqueConstraint("project_id", "id"),
        Index(None, "project_id", "reason", "rank"),
        Index(None, "project_id", "staleness", "rank"),
        Index(None, "project_id", "in_window"),
        Index(None, "project_id", "differs", "slots"),
        Index(None, "project_id", "prediction_id"),
        {"sqlite_autoincrement": True},
    )

    key: Mapped[int] = mapped_column(primary_key=True)  # Label Studio gives the ids of deleted tasks out again.
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    id: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[float]
    shown: Mapped[dict[str, Any]]

    # The known state in Label Studio.
    overlap: Mapped[int]
    is_labeled: Mapped[bool]
    prediction_id: Mapped[int | None] = mapped_column(BigInteger)
    score: Mapped[float | None]
    n_rows: Mapped[int] = mapped_column(default=0)  # annotations that aren't skips
    n_answered: Mapped[int] = mapped_column(default=0)  # the annotators of those

    # The verdict.
    staleness: Mapped[int] = mapped_column(default=Staleness.URGENT)
    n_votes: Mapped[int] = mapped_column(default=0)
    label: Mapped[str | None]
    confidence: Mapped[float | None]
    state: Mapped[str] = mapped_column(default=UNLABELED)
    reason: Mapped[str | None]  # None until it is first judged
    rank: Mapped[float] = mapped_column(default=0.0)

    # The wanted state.
    slots: Mapped[int] = mapped_column(default=0)  # how many annotators may take it now
    in_window: Mapped[bool] = mapped_column(default=False)
    lane: Mapped[int | None]
    placed_rank: Mapped[float | None]  # the rank that `wanted_score` stands for
    wanted_score: Mapped[float | None]
    front_since: Mapped[float | None]  # since when it has waited at the front of the queue
    differs: Mapped[bool] = mapped_column(default=False)  # kept by _note_difference

    annotations: Mapped[list[Annotation]] = relationship(lazy="selectin")

    @property
    def seen_by(self) -> frozenset[int]:
        return frozenset(annotation.annotator for annotation in self.annotations)

    @property
    def tally(self) -> Tally:
        return Tally() if self.reason is None else Tally.of_task(Reason(self.reason), self.n_votes, self.confidence)

    @property
    def overlap_to_write(self) -> int | None:
        """Label Studio serves a task while it has fewer rows than overlap, and closes it by distinct annotators."""
        if self.slots:
            return (
                None if self.overlap == self.n_rows + self.slots and not self.is_labeled else self.n_rows + self.slots
            )
        return None if self.is_labeled and self.overlap <= self.n_answered else self.n_answered

    @property
    def score_to_write(self) -> float | None:
        wanted = self.wanted_score
        return wanted if self.slots and self.prediction_id and wanted != self.score else None

    def leave_window(self) -> None:
        self.in_window, self.slots = False, 0
        self.lane = self.placed_rank = self.wanted_score = self.front_since = None

    def count_annotations(self) -> None:
        answered = [annotation.annotator for annotation in self.annotations if annotation.role != Role.SKIP]
        self.n_rows, self.n_answered = len(answered), len(set(answered))


@event.listens_for(Task, "before_update")
def _note_difference(_mapper: Any, _connection: Any, task: Task) -> None:
    """An indexed flag, so that finding what to write costs nothing in a large project."""
    judged = task.reason is not None
    task.differs = judged and (task.overlap_to_write is not None or task.score_to_write is not None)


class Action(StrEnum):
    ASK = "ask"
    WIDEN = "offer to one more"
    WITHDRAW = "withdraw"
    END = "end"
    FORGET = "forget"
    STOP = "stop repeats"
    RESUME = "resume repeats"


class Decision(Base):
    __tablename__ = "decisions"
    __table_args__ = (Index(None, "project_id", "task_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    task_id: Mapped[int | None] = mapped_column(BigInteger)  # None for a decision about the whole project
    at: Mapped[float]
    action: Mapped[str]
    reason: Mapped[str]
    n_votes: Mapped[int | None]
    confidence: Mapped[float | None]
