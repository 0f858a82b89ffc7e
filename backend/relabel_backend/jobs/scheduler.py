"""Runs reconcile when an event or the timer asks for it, and starts refits when they are due."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import select, update

from relabel.errors import RelabelError
from relabel_backend.jobs.reconcile import reconcile
from relabel_backend.jobs.refit import refit_is_due
from relabel_backend.services import Services
from relabel_backend.store.models import Fit, Mode, Project

log = logging.getLogger(__name__)

THREADS = 4  # projects that are reconciled at once
TICK_SECONDS = 0.25
POLL_SECONDS = 5.0  # Label Studio never repeats a webhook, so this is the longest that a lost one goes unnoticed.
FAULT_SECONDS = 10.0


class Runner(Protocol):
    def submit(self, project_id: int) -> None:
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
        self._troubles: dict[object, str | None] = {}

    def start(self) -> None:
        self._timer.start()

    def stop(self) -> None:
        with self._guard:
            self._stopping.set()
        self._timer.join()
        self._runner.close()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def wake(self, project_id: int, check: bool = False, train: bool = False) -> None:
        """Returns at once. Wake-ups during a run collapse into one more run, and unknown projects are ignored."""
        with self._guard:
            if turn := self._turns.get(project_id):
                turn.wanted, turn.check, turn.train = True, turn.check or check, turn.train or train
                self._dispatch(project_id, turn)

    def _dispatch(self, project_id: int, turn: _Turn) -> None:
        if turn.wanted and not turn.running and not self._stopping.is_set():
            turn.running = True
            self._pool.submit(self._run, project_id, turn)

    def _run(self, project_id: int, turn: _Turn) -> None:
        """One run, then back to the end of the line, so that a large project can't keep a thread to itself."""
        with self._guard:
            check, train, turn.wanted, turn.check, turn.train = turn.check, turn.train, False, False, False
        unfinished, pause = False, POLL_SECONDS
        try:
            unfinished = reconcile(self._services, project_id, check)
            if train:
                with self._services.store.session() as session:
                    asked = update(Project).where(Project.id == project_id)
                    session.execute(asked.values(refit_asked_at=self._services.clock()))
            self._report(f"Project {project_id}", None)
        except Exception as error:
            pause = FAULT_SECONDS
            self._report(f"Project {project_id}", error)
        with self._guard:
            turn.running, turn.wanted, turn.next_poll = False, turn.wanted or unfinished, self._services.clock() + pause
            self._dispatch(project_id, turn)

    def _keep_time(self) -> None:
        while not self._stopping.is_set():
            try:
                self._tick()
                self._report("Timer", None)
            except Exception as error:
                self._report("Timer", error)
            self._stopping.wait(TICK_SECONDS)

    def _tick(self) -> None:
        now = self._services.clock()
        with self._services.store.session() as session:
            projects = list(session.scalars(select(Project).where(Project.mode != Mode.DISCONNECTED)))
        for project in projects:
            news = project.fit.finished_at, project.policy_json, project.mode
            with self._guard:
                turn = self._turns.setdefault(project.id, _Turn(check=True))
                due, turn.seen = news != turn.seen or (now >= turn.next_poll and not turn.running), news
            if due:
                self.wake(project.id)
        for project in projects:
            if refit_is_due(project, now):
                self._submit(project.id, now)

    def _submit(self, project_id: int, now: float) -> None:
        try:
            self._runner.submit(project_id)
        except RelabelError as error:
            log.warning("Project %d can't be refitted. %s", project_id, error)
            with self._services.store.session() as session:
                session.execute(
                    update(Fit).where(Fit.project_id == project_id).values(attempted_at=now, error=str(error))
                )

    def _report(self, subject: str, error: Exception | None) -> None:
        """Log a trouble when it begins and when it ends, and not at every try between."""
        before, self._troubles[subject] = self._troubles.get(subject), str(error) if error else None
        if error and str(error) != before:
            trace = None if isinstance(error, RelabelError) else error
            log.warning("%s: %s Trying again.", subject, error, exc_info=trace)
        elif before and not error:
            log.info("%s works again.", subject)
