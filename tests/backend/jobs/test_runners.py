"""Where refits run. A test holds one open by holding its lock."""

import pickle
import zlib
from contextlib import closing, suppress

import pytest
from rq.job import Job

from relabel.errors import RelabelError
from relabel_backend.demo import processes
from relabel_backend.demo.people import labeling_config
from relabel_backend.jobs.local import LocalRunner
from relabel_backend.jobs.queue import SMALL, QueueRunner, live_workers
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.models import Fit
from relabel_backend.store.projects import watch_project
from tests.harness import cli
from tests.servers import eventually

LARGE_ONES, SMALL_ONE = (1, 2), 3


@pytest.fixture
def env(tmp_path, redis):
    return {"RELABEL_DATA_DIR": str(tmp_path), "RELABEL_REDIS_URL": redis.url}


@pytest.fixture
def services(env):
    services = Services(Settings.of(env))
    with services.store.session() as session:
        for project_id in (*LARGE_ONES, SMALL_ONE):
            watch_project(session, project_id).label_config = labeling_config("ab")
    return services


def worker(env, folder):
    return processes.running(processes.relabel_command("worker"), env, folder / "worker.log")


def is_fitted(services, project_id):
    with services.store.session() as session:
        return session.get(Fit, project_id).finished_at is not None


def show_that_the_small_project_does_not_wait(services, runner):
    def submit_and_see(project_ids):
        for project_id in (*LARGE_ONES, SMALL_ONE):
            if not is_fitted(services, project_id):
                runner.submit(project_id, is_large=project_id in LARGE_ONES)
        return all(is_fitted(services, project_id) for project_id in project_ids)

    with services.store.session(lock="refit-1"), services.store.session(lock="refit-2"):
        for _ in range(10):
            for project_id in LARGE_ONES:
                runner.submit(project_id, is_large=True)
        eventually(lambda: submit_and_see([SMALL_ONE]))
        assert not any(is_fitted(services, project_id) for project_id in LARGE_ONES)
    eventually(lambda: submit_and_see(LARGE_ONES))


def test_large_projects_leave_a_worker_for_small_ones(services, env, redis, tmp_path):
    with worker(env, tmp_path), worker(env, tmp_path), closing(QueueRunner(services)) as runner:
        eventually(lambda: len(live_workers(redis.client)) == 2)
        show_that_the_small_project_does_not_wait(services, runner)


def test_large_projects_leave_a_local_process_for_small_ones(services):
    with closing(LocalRunner(services)) as runner:
        show_that_the_small_project_does_not_wait(services, runner)


def test_two_web_processes_queue_one_refit_also_past_the_stump_of_an_earlier_one(services, redis):
    redis.client.hset(Job.key_for("refit-3"), "status", "failed")
    for runner in [QueueRunner(services), QueueRunner(services)] * 2:
        with pytest.raises(RelabelError, match="no worker"):
            runner.submit(SMALL_ONE, is_large=False)
    assert redis.client.lrange(f"rq:queue:{SMALL}", 0, -1) == [b"refit-3"]


class Marker:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_in_redis_is_never_loaded_and_a_worker_stops_cleanly(services, env, redis, tmp_path):
    runner, marker = QueueRunner(services), tmp_path / "unpickled"
    with suppress(RelabelError):
        runner.submit(SMALL_ONE, is_large=False)
    content = pickle.dumps(Marker(marker))
    redis.client.hset(Job.key_for("refit-3"), mapping={"data": zlib.compress(content), "meta": content})

    assert cli("ready", "--worker", env=env).exit_code == 1
    with worker(env, tmp_path) as process:
        eventually(lambda: cli("ready", "--worker", env=env).exit_code == 0)
        eventually(lambda: runner.submit(SMALL_ONE, is_large=False) or is_fitted(services, SMALL_ONE))
        process.terminate()
        assert process.wait() == 0
    assert not marker.exists()
