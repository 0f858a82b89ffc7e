import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from relabel.errors import RelabelError
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store
from relabel_backend.store.models import Base


@pytest.fixture
def settings(tmp_path):
    return Settings.of({"RELABEL_DATA_DIR": str(tmp_path / "100% mine")})


def test_the_migrations_build_the_tables_of_the_models(settings):
    with Store(settings).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_store_from_a_newer_version_is_refused(settings):
    with Store(settings).session() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RelabelError, match="newer Relabel"):
        Store(settings)


def test_a_file_that_is_no_database_is_explained(settings):
    settings.data_dir.mkdir()
    (settings.data_dir / "relabel.db").write_text("not a database" * 100)
    with pytest.raises(RelabelError, match=r"relabel\.db failed: file is not a database"):
        Store(settings)


def test_a_lock_excludes_other_processes_until_its_holder_dies(settings):
    from filelock import FileLock, Timeout

    store = Store(settings)
    script = (
        "import sys; from relabel_backend.store.database import Store, Settings\n"
        "with Store(Settings.of({'RELABEL_DATA_DIR': sys.argv[1]})).lock('project-1'): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, settings.data_dir]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        lock = FileLock(store.data_dir / "locks" / "project-1", blocking=False)
        with pytest.raises(Timeout):
            lock.acquire()
        holder.kill()
    with lock:
        assert lock.is_locked
