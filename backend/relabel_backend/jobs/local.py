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
from relabel_backend.logs import start_logging
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store

NICENESS = 5  # Annotators' requests come before a refit.


class LocalRunner:
    """Large projects have a process of their own, so that a small one never waits for them."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._pools: dict[bool, ProcessPoolExecutor] = {}
        self._jobs: dict[int, Future[None]] = {}

    def submit(self, project_id: int, is_large: bool) -> None:
        job = self._jobs.get(project_id)
        if job and not job.done():
            return
        if job and job.exception():
            del self._jobs[project_id]
            note_crash(self._services.store, project_id, time.time())
            return
        if is_large not in self._pools:
            # A large refit's process ends with it, which gives its memory back.
            spawn, refits = multiprocessing.get_context("spawn"), 1 if is_large else None
            self._pools[is_large] = ProcessPoolExecutor(1, spawn, _start, max_tasks_per_child=refits)
        try:
            self._jobs[project_id] = self._pools[is_large].submit(_refit, self._services.settings, project_id)
        except BrokenProcessPool:
            del self._pools[is_large]

    def close(self) -> None:
        """A refit that is cut short has changed nothing."""
        for pool in self._pools.values():
            for process in list(pool._processes.values()):
                process.terminate()
            pool.shutdown(cancel_futures=True)


def _start() -> None:
    start_logging(Settings.load())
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
