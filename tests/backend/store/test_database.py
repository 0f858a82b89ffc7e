import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from relabel.errors import RelabelError
from relabel_backend.demo import processes
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store, StoreError
from relabel_backend.store.models import Base, Project
from relabel_backend.store.projects import set_policy, watch_project
from tests.servers import eventually

pytestmark = pytest.mark.both_databases

HOLD = """
from relabel_backend.store.database import Store, Settings
with Store(Settings.load()).session(lock="project-1"):
    print(flush=True)
    input()
"""


def store_in(folder, **env):
    return Store(Settings.of({"RELABEL_DATA_DIR": str(folder)} | env))


def test_the_migrations_build_the_tables_of_the_models(tmp_path, database):
    with store_in(tmp_path / "100% mine", **database).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_store_from_a_newer_version_is_refused(services):
    with services.store.session() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RelabelError, match="newer Relabel"):
        Store(services.settings)


def test_a_file_that_is_no_database_is_explained(tmp_path):
    (tmp_path / "relabel.db").write_text("not a database" * 100)
    with pytest.raises(RelabelError, match=r"relabel\.db failed: file is not a database"):
        store_in(tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://relabel:hush-hush@127.0.0.1:{port}/relabel",
        "postgres://127.0.0.1:{port}/relabel?password=hush-hush",
        "postgresql://relabel:very@hush-hush@127.0.0.1:{port}/relabel",
        "mysql://relabel:hush-hush@127.0.0.1:{port}/relabel",
        "hush-hush",
    ],
)
def test_a_database_that_can_not_be_opened_is_explained_without_its_password(tmp_path, url):
    with pytest.raises(RelabelError, match="RELABEL_DATABASE_URL") as refusal:
        store_in(tmp_path, RELABEL_DATABASE_URL=url.format(port=processes.free_port()))
    assert "hush-hush" not in str(refusal.value)


def test_text_and_numbers_that_a_database_would_refuse_are_stored(services):
    with services.store.session() as session:
        project = watch_project(session, 1)
        project.title, project.basis = "a\0b \ud83d", {"nul\0": float("inf"), "half": "\ud83d"}
    with services.store.session() as session:
        project = session.get(Project, 1)
    assert (project.title, project.basis) == ("ab ?", {"nul\0": float("inf"), "half": "\ud83d"})


def test_changes_of_a_policy_at_the_same_moment_all_count(services):
    changes = {"budget": 900, "target": 0.9, "max_labels": 5, "paused": True}
    with services.store.session() as session:
        watch_project(session, 1)

    def change(name):
        with services.store.session() as session:
            set_policy(session, session.get(Project, 1), {name: changes[name]}, "test", 0.0)

    with ThreadPoolExecutor(len(changes)) as pool:
        list(pool.map(change, changes))
    with services.store.session() as session:
        assert session.get(Project, 1).policy_json.items() >= changes.items()


def test_a_lock_excludes_other_processes_until_its_holder_dies(services, database, tmp_path):
    # On PostgreSQL the two share nothing but the database, as two machines would.
    env = processes.own_environment() | database | {"RELABEL_DATA_DIR": str(tmp_path / "own" if database else tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", HOLD], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        assert (services.store.is_locked("project-1"), services.store.is_locked("project-2")) == (True, False)
        holder.kill()
    assert eventually(lambda: not services.store.is_locked("project-1"))


def test_a_lock_is_released_after_an_error(services):
    with pytest.raises(StoreError), services.store.session(lock="project-1") as session:
        session.execute(text("SELECT 1 / 0, abs(-9223372036854775807 - 1)"))
    assert not services.store.is_locked("project-1")


def test_processes_that_start_together_migrate_once(tmp_path, database):
    folders = [tmp_path / str(n) if database else tmp_path for n in range(3)]
    command = [sys.executable, "-m", "relabel_backend", "password"]
    started = [
        subprocess.Popen(command, env=processes.own_environment() | database | {"RELABEL_DATA_DIR": str(folder)})
        for folder in folders
    ]
    assert [process.wait() for process in started] == [0, 0, 0]


def test_a_full_disk_is_named(services, monkeypatch):
    assert services.store.disk_fault() is None
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(0))
    assert "is full" in services.store.disk_fault()
