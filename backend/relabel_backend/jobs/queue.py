"""Refits on RQ workers. Redis holds only the request, as JSON: a flushed queue loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError
from rq import Queue, Worker
from rq.job import JobStatus
from rq.serializers import JSONSerializer

from relabel.errors import RelabelError
from relabel_backend.jobs.refit import note_crash, refit
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store

QUEUE = "relabel"
JOB_SECONDS = 3600
WORKER_SECONDS = 30  # between a worker's signs of life
CONNECT_SECONDS = 3


class QueueRunner:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._queue = open_queue(services.settings, socket_timeout=CONNECT_SECONDS)

    def submit(self, project_id: int) -> None:
        job_id = f"refit-{project_id}"
        with explained():
            self._queue.started_job_registry.cleanup()  # Fails the jobs of workers that died.
            job = self._queue.fetch_job(job_id)
            status = job.get_status() if job else None
            if job and status in (JobStatus.FAILED, JobStatus.STOPPED, JobStatus.CANCELED):
                job.delete()
                note_crash(self._services.store, project_id, self._services.clock())
            elif status not in (JobStatus.QUEUED, JobStatus.STARTED):
                self._queue.enqueue(run_refit, project_id, job_id=job_id, job_timeout=JOB_SECONDS, result_ttl=0)

    def close(self) -> None:
        self._queue.connection.close()


def run_refit(project_id: int) -> None:
    """A worker finds the store through its own environment, so no secret passes through Redis."""
    store = Store(Settings.load())
    try:
        refit(store, project_id)
    finally:
        store.engine.dispose()


def work(settings: Settings) -> None:
    import relabel.features.classifier  # noqa: F401  # Loaded once here, and not again in the fork for every job.

    Store(settings).engine.dispose()
    queue = open_queue(settings)
    with explained():
        Worker([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=WORKER_SECONDS).work()


def count_workers(settings: Settings) -> int:
    with explained():
        queue = open_queue(settings, socket_timeout=CONNECT_SECONDS)
        return len(Worker.all(queue=queue, serializer=JSONSerializer))


def open_queue(settings: Settings, socket_timeout: float | None = None) -> Queue:
    if settings.redis_url is None:
        raise RelabelError("RELABEL_REDIS_URL is not set. Without it no worker is needed: `relabel serve` refits too.")
    try:
        url = settings.redis_url.get_secret_value()
        redis = Redis.from_url(url, socket_connect_timeout=CONNECT_SECONDS, socket_timeout=socket_timeout)
    except ValueError:
        raise RelabelError("RELABEL_REDIS_URL is not usable. Give an address like redis://localhost:6379/0.") from None
    return Queue(QUEUE, connection=redis, serializer=JSONSerializer)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise RelabelError(f"Redis failed: {str(error).rstrip('.')}. Start it, or correct RELABEL_REDIS_URL.") from None
