"""Refits in a process of their own, for an install without Redis."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from threadpoolctl import threadpool_limits

from relabel_backend.jobs.refit import note_crash, refit
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store

NICENESS = 5  # Annotators' requests come before a refit.


class LocalRunner:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._pool: ProcessPoolExecutor | None = None
        self._jobs: dict[int, Future[None]] = {}

    def submit(self, project_id: int) -> None:
        job = self._jobs.get(project_id)
        if job and not job.done():
            return
        if job and job.exception():
            del self._jobs[project_id]
            note_crash(self._services.store, project_id, time.time())
            return
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)
        try:
            self._jobs[project_id] = self._pool.submit(_refit, self._services.settings, project_id)
        except BrokenProcessPool:
            self._pool = None

    def close(self) -> None:
        """A refit that is cut short has changed nothing."""
        if self._pool:
            for process in list(self._pool._processes.values()):
                process.terminate()
            self._pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the service ends this process.
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


_store = cache(Store)


def _refit(settings: Settings, project_id: int) -> None:
    with threadpool_limits(1):
        refit(_store(settings), project_id)
