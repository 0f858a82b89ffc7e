"""The tables."""

from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Double, ForeignKey, Index, LargeBinary, MetaData, UniqueConstraint, event
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from relabel.correction import Correction
from relabel.formats.annotations import Role
from relabel.formats.config import parse_form
from relabel.formats.form import Form
from relabel.policy import Policy, Reason, Tally
from relabel.states import UNLABELED
from relabel_backend.store.columns import Document, Words

_parse_form = lru_cache(64)(parse_form)


class Base(DeclarativeBase):
    type_annotation_map = {  # noqa: RUF012
        str: Words,
        float: Double,
        bytes: LargeBinary,
        dict[str, Any]: Document,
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
    correction_json: Mapped[dict[str, Any] | None]  # from the latest audit

    # What was read from Label Studio.
    created_at: Mapped[float | None]
    title: Mapped[str] = mapped_column(default="")
    label_config: Mapped[str] = mapped_column(default="")
    form_version: Mapped[int] = mapped_column(default=0)  # counts the changes of the config that matter
    original_settings: Mapped[dict[str, Any] | None]  # from before Relabel took over; None while it hasn't
    n_accounts: Mapped[int] = mapped_column(default=0)
    has_webhook: Mapped[bool] = mapped_column(default=False)
    spent: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0)  # counts the changes that a refit would learn from

    # How far the reading has come.
    is_synced: Mapped[bool] = mapped_column(default=False)  # False until a sweep has replaced what is known to be off
    sweep_after: Mapped[int | None] = mapped_column(BigInteger, default=0)  # the last task id of a sweep under way
    swept_at: Mapped[float] = mapped_column(default=0.0)
    patrol_after: Mapped[int] = mapped_column(BigInteger, default=0)
    patrol_due_at: Mapped[float] = mapped_column(default=0.0)
    checked_at: Mapped[float] = mapped_column(default=0.0)
    read_at: Mapped[float | None]  # when the last read of changes began
    newest: Mapped[float] = mapped_column(default=0.0)  # the latest updated_at seen, by Label Studio's clock
    newest_seen_at: Mapped[float] = mapped_column(default=0.0)
    reply_seconds: Mapped[float] = mapped_column(default=0.0)  # what Label Studio lately took for a small read

    # What reconcile worked out.
    basis: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the policy, fit and team that tasks are judged by
    outdate_after: Mapped[int | None] = mapped_column(BigInteger)  # the last task id that a new fit has outdated
    tally_json: Mapped[dict[str, Any]] = mapped_column(default=dict)
    stop: Mapped[str | None]  # why no repeats are asked for
    is_finished: Mapped[bool] = mapped_column(default=False)  # no task wants a vote that the team could give
    reorder_credit: Mapped[float] = mapped_column(default=0.0)
    charted_spent: Mapped[int] = mapped_column(default=0)  # at the last snapshot
    reconciled_at: Mapped[float | None]
    fault: Mapped[str | None]

    fit: Mapped["Fit"] = relationship(lazy="joined")

    @property
    def policy(self) -> Policy:
        """The defaults stand in while nobody has set one, so that an observed project is judged too."""
        return Policy.model_validate(self.policy_json or {})

    @property
    def form(self) -> Form:
        """Raises RelabelError if the labeling config has no question that Relabel supports."""
        return _parse_form(self.label_config)

    @property
    def correction(self) -> Correction | None:
        return Correction(**self.correction_json) if self.correction_json else None

    @property
    def audit_is_outdated(self) -> bool:
        correction, estimate = self.correction, self.tally.estimated_accuracy
        return correction is not None and estimate is not None and correction.is_outdated(estimate)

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
    # Loaded together, or a refit that ends meanwhile would leave a forecast with a half of each fit.
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred_group="findings")
    sample: Mapped[bytes | None] = mapped_column(deferred_group="findings")
    arrays: Mapped[bytes | None] = mapped_column(deferred=True)

    @property
    def has_begun(self) -> bool:
        """Whether an attempt has begun since the last that finished."""
        return (self.attempted_at or 0.0) > self.started_at


class Annotator(Base):
    __tablename__ = "annotators"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str | None]
    last_active_at: Mapped[float]
    excluded_at: Mapped[float | None]
    last_record: Mapped[dict[str, Any] | None]  # what the fit said of them when they were excluded
    tab: Mapped[int | None]  # the number of their range of scores, while tasks are routed
    tab_turns: Mapped[int] = mapped_column(default=0)  # tasks put into their tab so far


class Annotation(Base):
    """A row outlives the annotation that it mirrors, without a task, because a deleted annotation stays spent."""

    __tablename__ = "annotations"
    __table_args__ = (
        Index(None, "project_id", "created_at"),
        Index(None, "project_id", "role"),
        Index(None, "task_key", "annotator"),
    )

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    task_key: Mapped[int | None] = mapped_column(ForeignKey("tasks.key"))
    annotator: Mapped[int]
    role: Mapped[str]
    answer: Mapped[dict[str, Any] | None]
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
        Index(None, "project_id", "routed_to"),
        Index(None, "project_id", "label_text"),
        Index(None, "project_id", "state", "reason", "in_window", "lane", "confidence", "n_votes"),  # for counts, lists
        {"sqlite_autoincrement": True},
    )

    key: Mapped[int] = mapped_column(primary_key=True)  # Label Studio gives the ids of deleted tasks out again.
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    id: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[float]
    text: Mapped[str]  # the start of what annotators see, for lists
    words: Mapped[str]  # more of it, in lower case, for search

    # The known state in Label Studio.
    overlap: Mapped[int]
    is_labeled: Mapped[bool]
    prediction_id: Mapped[int | None] = mapped_column(BigInteger)
    score: Mapped[float | None]
    n_rows: Mapped[int] = mapped_column(default=0)  # annotations that aren't skips
    n_occupying: Mapped[int] = mapped_column(default=0)  # those of them that use up overlap: all but ground truth
    n_answered: Mapped[int] = mapped_column(default=0)  # the annotators of the rows

    # The verdict.
    staleness: Mapped[int] = mapped_column(default=Staleness.URGENT)
    n_votes: Mapped[int] = mapped_column(default=0)
    label: Mapped[dict[str, Any] | None]
    label_text: Mapped[str | None]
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
    routed_to: Mapped[int | None]
    tab_score: Mapped[float | None]  # replaces `wanted_score` while the task is routed
    differs: Mapped[bool] = mapped_column(default=False)  # kept by _note_difference

    # Last, because SQLite reads a row up to the column that it needs.
    predictions: Mapped[dict[str, Any]] = mapped_column(default=dict)  # other models' answers, by model
    data: Mapped[dict[str, Any]]  # only the fields that the labeling config shows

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
            overlap = self.n_occupying + self.slots
            return None if self.overlap == overlap and not self.is_labeled else overlap
        return None if self.is_labeled and self.overlap <= self.n_answered else self.n_answered

    @property
    def score_to_write(self) -> float | None:
        wanted = self.tab_score or self.wanted_score
        return wanted if self.slots and self.prediction_id and wanted != self.score else None

    def leave_window(self) -> None:
        self.in_window, self.slots = False, 0
        self.lane = self.placed_rank = self.wanted_score = self.front_since = None
        self.routed_to = self.tab_score = None

    def count_annotations(self) -> None:
        rows = [annotation for annotation in self.annotations if annotation.role != Role.SKIP]
        self.n_rows, self.n_answered = len(rows), len({row.annotator for row in rows})
        self.n_occupying = sum(not row.ground_truth for row in rows)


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


class Snapshot(Base):
    """A point in the chart of a project's progress."""

    __tablename__ = "snapshots"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    at: Mapped[float]
    spent: Mapped[int]
    estimated_accuracy: Mapped[float]


class Ruling(Base):
    """An expert's answer to a task. The latest that isn't undone is the task's gold."""

    __tablename__ = "rulings"
    __table_args__ = (Index(None, "project_id", "is_applied"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    task_key: Mapped[int | None] = mapped_column(ForeignKey("tasks.key", ondelete="SET NULL"), index=True)
    task_id: Mapped[int] = mapped_column(BigInteger)
    audit_id: Mapped[int | None] = mapped_column(ForeignKey("audits.id"))
    at: Mapped[float]
    answer: Mapped[dict[str, Any]]
    is_undone: Mapped[bool] = mapped_column(default=False)
    is_applied: Mapped[bool] = mapped_column(default=False)  # whether reconcile has seen its present state


class Audit(Base):
    """A draw stays on record whatever becomes of it."""

    __tablename__ = "audits"
    __table_args__ = (UniqueConstraint("project_id", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    number: Mapped[int]
    drawn_at: Mapped[float]
    seed: Mapped[int] = mapped_column(BigInteger)
    population: Mapped[int]
    label_config: Mapped[str]
    digest: Mapped[str]  # SHA-256 of `frozen`, uncompressed
    closed_at: Mapped[float | None]
    is_certified: Mapped[bool] = mapped_column(default=False)
    frozen: Mapped[bytes] = mapped_column(deferred=True)  # every label at the draw, as compressed CSV

    items: Mapped[list["AuditItem"]] = relationship(order_by="AuditItem.position")

    @property
    def form(self) -> Form:
        return _parse_form(self.label_config)


class AuditItem(Base):
    """It keeps its own copy of the task, so that deleting a difficult task can't take it out of the sample."""

    __tablename__ = "audit_items"

    audit_id: Mapped[int] = mapped_column(ForeignKey("audits.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)  # from 1
    task_key: Mapped[int | None] = mapped_column(ForeignKey("tasks.key", ondelete="SET NULL"), index=True)
    task_id: Mapped[int] = mapped_column(BigInteger)
    label: Mapped[dict[str, Any]]
    confidence: Mapped[float]
    answer: Mapped[dict[str, Any] | None]
    data: Mapped[dict[str, Any]]
