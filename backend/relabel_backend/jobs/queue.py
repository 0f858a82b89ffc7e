"""Refits on RQ workers. Redis holds only the request, as JSON: a flushed queue loses nothing."""

import logging
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError
from redis.exceptions import LockError
from rq import Queue, Worker
from rq.command import PUBSUB_CHANNEL_TEMPLATE
from rq.exceptions import DuplicateJobError, NoSuchJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from relabel.errors import RelabelError
from relabel_backend.jobs.refit import note_crash, refit
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store

log = logging.getLogger(__name__)

SMALL, LARGE = "relabel-small", "relabel-large"  # A worker takes from them in this order.
ADMITTED = "relabel:large-refits"
JOB_SECONDS = 6 * 3600  # The first embeddings of a large project take hours.
WAIT_SECONDS = 300  # Then the request is made again: a worker may have died as it took the job.
WORKER_SECONDS = 30  # between a worker's signs of life
CONNECT_SECONDS = 3

NO_WORKER = (
    "The queue has no worker, so nothing is learned from new votes. Start `relabel worker` with the same "
    "settings, or unset RELABEL_REDIS_URL to refit inside `relabel serve`."
)


class QueueRunner:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._redis = connect(services.settings)
        self._small, self._large = _queues(self._redis)

    def submit(self, project_id: int, is_large: bool) -> None:
        job_id, workers = f"refit-{project_id}", live_workers(self._redis)
        with _explained():
            job = self._fetch(job_id)
            if job and _has_died(job, workers):
                job.delete()
                note_crash(self._services.store, project_id, self._services.clock())
            elif job is None and is_large:
                self._enqueue_large(project_id, job_id, len(workers))
            elif job is None:
                self._enqueue(self._small, project_id, job_id)
        if not workers:
            raise RelabelError(NO_WORKER)

    def close(self) -> None:
        self._redis.close()

    def _enqueue_large(self, project_id: int, job_id: str, n_workers: int) -> None:
        """Only while that leaves a worker for small projects, as long as there are two.

        The jobs are counted by a list of our own, since one that a worker is just taking is on none of RQ's.
        """
        with suppress(LockError), self._redis.lock(f"{ADMITTED}:lock", CONNECT_SECONDS, blocking=False):
            admitted: Any = self._redis.smembers(ADMITTED)
            if sum(self._fetch(other.decode()) is not None for other in admitted) < max(n_workers - 1, 1):
                self._redis.sadd(ADMITTED, job_id)
                self._enqueue(self._large, project_id, job_id)

    def _enqueue(self, queue: Queue, project_id: int, job_id: str) -> None:
        limits = {"ttl": WAIT_SECONDS, "job_timeout": JOB_SECONDS, "result_ttl": 0, "failure_ttl": WAIT_SECONDS}
        try:
            queue.enqueue(run_refit, project_id, job_id=job_id, unique=True, **limits)
        except DuplicateJobError:
            # Either another web process was faster, or a job that ran through a flush left a stump in the way.
            if self._fetch(job_id) is None:
                self._redis.delete(Job.key_for(job_id))

    def _fetch(self, job_id: str) -> Job | None:
        try:
            return Job.fetch(job_id, self._redis, JSONSerializer)
        except NoSuchJobError:
            return None


def _has_died(job: Job, workers: list[str]) -> bool:
    status = job.get_status(refresh=False)
    orphaned = status == JobStatus.STARTED and job.worker_name not in workers
    return orphaned or status in (JobStatus.FAILED, JobStatus.STOPPED, JobStatus.CANCELED)


def run_refit(project_id: int) -> None:
    """A worker finds the store through its own environment, so no secret passes through Redis."""
    store = Store(Settings.load())
    try:
        refit(store, project_id)
    finally:
        store.engine.dispose()


class _Worker(Worker):
    def unsubscribe(self) -> None:
        """RQ waits here, up to a minute, for a thread that ends with the process anyway."""


def work(settings: Settings) -> None:
    import relabel.features.classifier  # noqa: F401  # Loaded once here, and not again in the fork for every job.

    Store(settings).engine.dispose()
    redis = connect(settings, socket_timeout=None)
    name = _name_prefix(redis, socket.gethostname()) + secrets.token_hex(4)
    with _explained():
        worker = _Worker(_queues(redis), name, connection=redis, serializer=JSONSerializer, worker_ttl=WORKER_SECONDS)
        log.info("Worker %s is waiting for refits.", name)
        worker.work(logging_level="WARNING")


def live_workers(redis: Redis, host: str = "*") -> list[str]:
    """By the channel that each listens on. RQ's own list keeps a killed one for minutes, and loses all in a flush."""
    with _explained():
        channels: Any = redis.pubsub_channels(PUBSUB_CHANNEL_TEMPLATE % f"{_name_prefix(redis, host)}*")
    return [channel.decode().removeprefix(PUBSUB_CHANNEL_TEMPLATE % "") for channel in channels]


def connect(settings: Settings, socket_timeout: float | None = CONNECT_SECONDS) -> Redis:
    if settings.redis_url is None:
        raise RelabelError("RELABEL_REDIS_URL is not set. Without it no worker is needed: `relabel serve` refits too.")
    try:
        url = settings.redis_url.get_secret_value()
        return Redis.from_url(url, socket_connect_timeout=CONNECT_SECONDS, socket_timeout=socket_timeout)
    except ValueError:
        raise RelabelError("RELABEL_REDIS_URL is not usable. Give an address like redis://localhost:6379/0.") from None


def _name_prefix(redis: Redis, host: str) -> str:
    """All databases of one Redis share their channels."""
    return f"relabel-{redis.get_connection_kwargs().get('db', 0)}-{host}-"


def _queues(redis: Redis) -> list[Queue]:
    return [Queue(name, connection=redis, serializer=JSONSerializer) for name in (SMALL, LARGE)]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise RelabelError(f"Redis failed: {str(error).rstrip('.')}. Start it, or correct RELABEL_REDIS_URL.") from None
