"""Two Relabels that share only PostgreSQL, as on two machines."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from relabel_backend.jobs.reconcile import reconcile
from relabel_backend.services import Services
from relabel_backend.store.database import StoreError
from tests.servers import HANG_SECONDS, eventually


@pytest.fixture
def database(postgres):
    return {"RELABEL_DATABASE_URL": postgres.new_database()}


@pytest.fixture
def other(lab, tmp_path):
    return Services(lab.services.settings.model_copy(update={"data_dir": tmp_path / "another machine"}))


@pytest.fixture
def project(lab, crew):
    """With two tasks that are about to be reopened."""
    project = lab.project(2).connect()
    for task in project.tasks:
        crew[0].submit(task, "cat")
    return project


class SlowHolder:
    """A reconcile whose first write hangs after Label Studio has carried it out."""

    def __init__(self, services, project, pool):
        self.writes, self.may_go_on = [], threading.Event()
        write = services.studio.client.write

        def slowly(*call):
            self.writes.append(call)
            reply = write(*call)
            self.may_go_on.wait(HANG_SECONDS)
            return reply

        services.studio.client.write = slowly
        self.run = pool.submit(reconcile, services, project.id)
        eventually(lambda: self.writes)


def waiting_for_a_lock(postgres):
    return postgres.execute("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted") != "SELECT 0"


def test_a_slow_holder_keeps_its_lock_and_status_says_what_it_waits_for(lab, project, other, postgres):
    with ThreadPoolExecutor() as pool:
        holder = SlowHolder(other, project, pool)
        second = pool.submit(reconcile, lab.services, project.id)
        eventually(lambda: waiting_for_a_lock(postgres))
        lab.ahead += 3600
        assert "waiting, most likely for Label Studio" in project.status.fault
        assert not second.done()
        holder.may_go_on.set()
        holder.run.result(), second.result()
    assert sorted(project.queue()) == project.tasks


def test_a_holder_that_lost_its_lock_writes_and_stores_nothing_more(project, other, postgres):
    with ThreadPoolExecutor() as pool:
        holder = SlowHolder(other, project, pool)
        postgres.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
        project.set_policy(paused=True)  # The next holder decides otherwise.
        holder.may_go_on.set()
        with pytest.raises(StoreError):
            holder.run.result()
    assert len(holder.writes) == 1
    assert (project.queue(), project.status.open, project.status.fault) == ([], 0, None)
