"""Blind audits: freeze the labels, draw a sample, collect an expert's answers, and certify or abandon it."""

import hashlib
import secrets
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from relabel import audit as statistics
from relabel.audit import Certificate
from relabel.correction import Correction
from relabel.errors import RelabelError
from relabel.formats.answers import check_answer
from relabel.formats.form import answer_text
from relabel.formats.writers import to_csv
from relabel_backend.manager.exhibit import Exhibit, exhibit, file_address
from relabel_backend.media import Media, fetch_media
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Audit, AuditItem, Project, Ruling, Task
from relabel_backend.store.projects import Missing, find_project

MAX_SAMPLE = 5000
MARGINS = (0.1, 0.05, 0.03, 0.02)
HIGHEST_HOPE = 0.95  # A sample that is sized for a flawless result misses its margin at the first wrong label.


@dataclass(frozen=True)
class AuditRecord:
    number: int
    state: str  # open, certified or abandoned
    drawn_at: float
    closed_at: float | None
    population: int
    n_sampled: int
    n_answered: int
    n_right: int | None  # None while it is open: a running score would invite giving up on an unlucky draw
    certificate: Certificate | None
    digest: str


@dataclass(frozen=True)
class Item:
    position: int
    exhibit: Exhibit
    answer: dict[str, Any] | None  # the expert's own


def list_audits(services: Services, project_id: int) -> list[AuditRecord]:
    with services.store.session() as session:
        query = select(Audit).where(Audit.project_id == find_project(session, project_id).id).order_by(Audit.number)
        without_data = selectinload(Audit.items).defer(AuditItem.data)
        return [_record(audit) for audit in session.scalars(query.options(without_data))]


def sample_sizes(services: Services, project_id: int, margins: tuple[float, ...] = MARGINS) -> dict[float, int]:
    """How many tasks each margin needs, if the labels are as good as estimated. Empty while there is no label."""
    with services.store.session() as session:
        project = find_project(session, project_id)
    tally = project.tally.corrected(project.correction)
    expected = min(tally.estimated_accuracy or 0.0, HIGHEST_HOPE)
    return {margin: statistics.sample_size(margin, tally.labeled, expected) for margin in margins if tally.labeled}


def draw(services: Services, project_id: int, n: int) -> AuditRecord:
    """Nobody chooses the seed, and only one audit is open at a time."""
    if n > MAX_SAMPLE:
        raise RelabelError(f"An audit holds at most {MAX_SAMPLE:,} tasks. Draw fewer.")
    with services.store.session(lock=locks.reconcile(project_id)) as session:
        project = find_project(session, project_id)
        earlier = session.scalars(select(Audit).where(Audit.project_id == project_id)).all()
        if any(audit.closed_at is None for audit in earlier):
            raise RelabelError("An audit is open. Finish it or abandon it first; it stays on record either way.")
        labeled = select(Task.id, Task.label).where(Task.project_id == project_id, Task.label.is_not(None))
        rows, seed = session.execute(labeled.order_by(Task.id)).all(), secrets.randbits(62)
        drawn = [rows[position].id for position in statistics.draw_positions(len(rows), n, seed)]
        tasks = {
            t.id: t for t in session.scalars(select(Task).where(Task.project_id == project_id, Task.id.in_(drawn)))
        }
        frozen = to_csv(pd.DataFrame([(id_, answer_text(label)) for id_, label in rows], columns=["task", "label"]))
        audit = Audit(
            project_id=project_id,
            number=len(earlier) + 1,
            drawn_at=services.clock(),
            seed=seed,
            population=len(rows),
            label_config=project.label_config,
            digest=hashlib.sha256(frozen).hexdigest(),
            frozen=zlib.compress(frozen),
            items=[
                AuditItem(position=n, task_key=t.key, task_id=t.id, label=t.label, confidence=t.confidence, data=t.data)
                for n, t in enumerate((tasks[task_id] for task_id in drawn), 1)
            ],
        )
        session.add(audit)
        return _record(audit)


def items(services: Services, project_id: int, position: int | None = None) -> list[Item]:
    """Of the open audit: all, or the one at this position."""
    with services.store.session() as session:
        audit = _open(session, project_id)
        chosen = audit.items if position is None else [_item(session, audit, position)]
        return [Item(i.position, exhibit(services.settings, audit.form, i.task_id, i.data), i.answer) for i in chosen]


def next_position(services: Services, project_id: int, after: int = 0) -> int | None:
    """The next item without an answer, going round. None once all have one."""
    with services.store.session() as session:
        blank = AuditItem.audit_id == _open(session, project_id).id, AuditItem.answer.is_(None)
        query = select(AuditItem.position).where(*blank).order_by(AuditItem.position <= after, AuditItem.position)
        return session.scalar(query.limit(1))


def item_file(services: Services, project_id: int, position: int, file: int) -> Media:
    with services.store.session() as session:
        audit = _open(session, project_id)
        item = _item(session, audit, position)
    return fetch_media(services.settings, item.task_id, file_address(audit.form, item.data, file))


def answer(services: Services, project_id: int, answers: Mapping[int, Mapping[str, Any]]) -> None:
    """By position; all are stored or none. An answer can be changed until the audit is closed."""
    with services.store.session(lock=locks.audit(project_id)) as session:
        audit = _open(session, project_id)
        for position, submitted in answers.items():
            item = _item(session, audit, position)
            try:
                item.answer = dict(check_answer(submitted, audit.form, item.data))
            except RelabelError as error:
                raise RelabelError(f"Task {item.task_id}: {error}" if len(answers) > 1 else str(error)) from None


def certify(services: Services, project_id: int) -> AuditRecord:
    """Close the audit. Only now do its answers become gold, and correct the estimate."""
    with services.store.session(lock=locks.audit(project_id)) as session:
        audit, now = _open(session, project_id), services.clock()
        if missing := sum(item.answer is None for item in audit.items):
            raise RelabelError(
                f"{missing:,} of the {len(audit.items):,} tasks have no answer yet. Answer them all: leaving out the "
                "difficult ones would flatter the result."
            )
        audit.closed_at, audit.is_certified = now, True
        session.add_all(
            Ruling(
                project_id=project_id,
                task_key=i.task_key,
                task_id=i.task_id,
                audit_id=audit.id,
                at=now,
                answer=i.answer,
            )
            for i in audit.items
        )
        correction = Correction(fmean(item.confidence for item in audit.items), _n_right(audit), len(audit.items))
        project = session.get_one(Project, project_id)
        standing = None if project.audit_is_outdated else project.correction
        if (
            standing is None or 2 * correction.n_sampled >= standing.n_sampled
        ):  # A small lucky draw undoes no large one.
            project.correction_json = asdict(correction)
        return _record(audit)


def abandon(services: Services, project_id: int) -> AuditRecord:
    with services.store.session(lock=locks.audit(project_id)) as session:
        audit = _open(session, project_id)
        audit.closed_at = services.clock()
        return _record(audit)


def frozen_labels(services: Services, project_id: int, number: int) -> bytes:
    """The labels that a closed audit is about, as CSV."""
    with services.store.session() as session:
        closed = Audit.project_id == project_id, Audit.number == min(number, 2**30), Audit.closed_at.is_not(None)
        frozen = session.scalar(select(Audit.frozen).where(*closed))
    if frozen is None:
        raise Missing(f"Project {project_id} has no finished audit {number}. An open one keeps its labels hidden.")
    return zlib.decompress(frozen)


def _open(session: Session, project_id: int) -> Audit:
    project = find_project(session, project_id)
    audit = session.scalar(select(Audit).where(Audit.project_id == project.id, Audit.closed_at.is_(None)))
    if audit is None:
        raise Missing(f"Project {project_id} has no open audit. Draw one first.")
    return audit


def _item(session: Session, audit: Audit, position: int) -> AuditItem:
    item = session.get(AuditItem, (audit.id, position)) if 0 < position <= MAX_SAMPLE else None
    if item is None:
        raise Missing(f"The open audit has no task at position {position}.")
    return item


def _n_right(audit: Audit) -> int:
    return sum(item.answer == item.label for item in audit.items)


def _record(audit: Audit) -> AuditRecord:
    n_sampled, n_answered = len(audit.items), sum(item.answer is not None for item in audit.items)
    state = "open" if audit.closed_at is None else "certified" if audit.is_certified else "abandoned"
    n_right = None if audit.closed_at is None else _n_right(audit)
    certificate = statistics.certify(_n_right(audit), n_sampled, audit.population) if audit.is_certified else None
    times = audit.drawn_at, audit.closed_at
    return AuditRecord(
        audit.number, state, *times, audit.population, n_sampled, n_answered, n_right, certificate, audit.digest
    )
