"""Runs reconcile when an event or the timer asks for it, and starts refits when they are due."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import select, update

from relabel.errors import RelabelError
from relabel_backend.jobs.local import LocalRunner
from relabel_backend.jobs.queue import QueueRunner
from relabel_backend.jobs.reconcile import reconcile
from relabel_backend.jobs.refit import is_large, refit_is_due
from relabel_backend.metrics import RECONCILE_SECONDS
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Fit, Mode, Project

log = logging.getLogger(__name__)

THREADS = 4  # projects that are reconciled at once
TICK_SECONDS = 0.25
POLL_SECONDS = 5.0  # Label Studio never repeats a webhook, so this is the longest that a lost one goes unnoticed.
# An event comes from inside Submit, and the annotator's request for a next task follows it. Ours let that go first.
COURTESY_SECONDS = 0.2
# Instead, in a large project: it never runs short of tasks, and one read then serves several events.
GATHER_SECONDS = 1.0
FAULT_SECONDS = 10.0
STALL_SECONDS = 30.0


class Runner(Protocol):
    def submit(self, project_id: int, is_large: bool) -> None:
        """Start a refit, unless one is waiting or running."""

    def close(self) -> None: ...


@dataclass
class _Turn:
    """What has been asked of one project since its last run began."""

    wanted: bool = False
    check: bool = False
    train: bool = False
    running: bool = False
    next_poll: float = 0.0
    not_before: float = 0.0
    delay: float = COURTESY_SECONDS
    seen: object = None  # the fit and the policy that the last wake-up was for


class Scheduler:
    def __init__(self, services: Services, runner: Runner) -> None:
        self._services = services
        self._runner = runner
        self._turns: dict[int, _Turn] = {}
        self._guard = threading.Lock()
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(THREADS, "reconcile")
        self._timer = threading.Thread(target=self._keep_time, name="timer", daemon=True)
        self._troubles: dict[int | None, str | None] = {}
        self._ticked_at = -STALL_SECONDS

    @classmethod
    def of(cls, services: Services) -> "Scheduler":
        return cls(services, QueueRunner(services) if services.settings.redis_url else LocalRunner(services))

    @property
    def is_running(self) -> bool:
        return not self._stopping.is_set() and time.monotonic() - self._ticked_at < STALL_SECONDS

    def start(self) -> None:
        self._timer.start()

    def stop(self) -> None:
        """Waits for the reconciles that are under way, and starts no more."""
        with self._guard:
            self._stopping.set()
        self._timer.join()
        self._runner.close()
        self._pool.shutdown(cancel_futures=True)

    def wake(self, project_id: int, check: bool = False, train: bool = False) -> None:
        """Returns at once. Wake-ups during a run collapse into one more run, and unknown projects are ignored."""
        with self._guard:
            if turn := self._turns.get(project_id):
                if not turn.wanted:
                    turn.not_before = time.monotonic() + turn.delay
                turn.wanted, turn.check, turn.train = True, turn.check or check, turn.train or train

    def _dispatch(self, project_id: int, turn: _Turn) -> None:
        if turn.wanted and not turn.running and time.monotonic() >= turn.not_before and not self._stopping.is_set():
            turn.running = True
            self._pool.submit(self._run, project_id, turn)

    def _run(self, project_id: int, turn: _Turn) -> None:
        """One run, then back to the end of the line, so that a large project can't keep a thread to itself."""
        with self._guard:
            check, train, turn.wanted, turn.check, turn.train = turn.check, turn.train, False, False, False
        unfinished, pause = False, POLL_SECONDS
        try:
            with RECONCILE_SECONDS.time():
                unfinished = reconcile(self._services, project_id, check)
            if train:
                with self._services.store.session() as session:
                    asked = update(Project).where(Project.id == project_id)
                    session.execute(asked.values(refit_asked_at=self._services.clock()))
            self._report(project_id, None)
        except Exception as error:
            pause = FAULT_SECONDS
            self._report(project_id, error)
        with self._guard:
            turn.running, turn.wanted, turn.next_poll = False, turn.wanted or unfinished, self._services.clock() + pause
            if unfinished:
                turn.not_before = 0.0
            self._dispatch(project_id, turn)

    def _keep_time(self) -> None:
        while not self._stopping.is_set():
            try:
                self._tick()
                self._report(None, None)
            except Exception as error:
                self._report(None, error)
            self._ticked_at = time.monotonic()
            self._stopping.wait(TICK_SECONDS)

    def _tick(self) -> None:
        now = self._services.clock()
        with self._services.store.session() as session:
            projects = list(session.scalars(select(Project).where(Project.mode != Mode.DISCONNECTED)))
        for project in projects:
            news = project.fit.finished_at, project.policy_json, project.mode
            with self._guard:
                turn = self._turns.setdefault(project.id, _Turn(check=True))
                # A run by any process counts, so that more of them don't mean more load on Label Studio.
                is_quiet = now >= max(turn.next_poll, (project.reconciled_at or 0.0) + POLL_SECONDS)
                turn.wanted |= news != turn.seen or (is_quiet and not turn.running)
                turn.seen, turn.delay = news, GATHER_SECONDS if is_large(project) else COURTESY_SECONDS
                self._dispatch(project.id, turn)
        for project in sorted(projects, key=lambda project: project.fit.started_at):  # The longest wait comes first.
            if refit_is_due(project, now):
                self._submit(project, now)

    def _submit(self, project: Project, now: float) -> None:
        if project.fit.has_begun and self._services.store.is_locked(locks.refit(project.id)):
            return  # Another process has started it, or a flush has made Redis forget it. A second would only wait.
        try:
            self._runner.submit(project.id, is_large(project))
        except RelabelError as error:
            if str(error) != project.fit.error:
                log.warning("Project %d can't be refitted. %s", project.id, error, extra={"project": project.id})
            with self._services.store.session() as session:
                session.execute(
                    update(Fit).where(Fit.project_id == project.id).values(attempted_at=now, error=str(error))
                )

    def _report(self, project_id: int | None, error: Exception | None) -> None:
        """Log a trouble when it begins and when it ends, and not at every try between."""
        subject, fields = f"Project {project_id}" if project_id else "Timer", {"project": project_id}
        before, self._troubles[project_id] = self._troubles.get(project_id), str(error) if error else None
        if error and str(error) != before:
            trace = None if isinstance(error, RelabelError) else error
            log.warning("%s: %s Trying again.", subject, error, exc_info=trace, extra=fields)
        elif before and not error:
            log.info("%s works again.", subject, extra=fields)
