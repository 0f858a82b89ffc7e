import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import select

from relabel_backend.manager.export import export
from relabel_backend.manager.overview import overview
from relabel_backend.manager.tasks import task_detail
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.database import alembic_config
from relabel_backend.store.models import Base
from tests.harness import cli

pytestmark = pytest.mark.both_databases

VERSIONS = [script.revision for script in ScriptDirectory.from_config(alembic_config(None)).walk_revisions()]
READING = {"is_synced", "sweep_after", "checked_at"}


def contents(services):
    with services.store.session() as session:
        return {
            table.name: session.execute(
                select(*(column for column in table.c if column.name not in READING)).order_by(*table.primary_key)
            ).all()
            for table in Base.metadata.sorted_tables
        }


def decided_project(lab, crew):
    """It has a row in every table."""
    project = lab.project(0)
    project.import_votes([{crew[0]: "cat", crew[1]: ("cat", "dog")[n % 2]} for n in range(4)])
    project.connect(budget=20)
    project.api("POST", "/audits", {"n": 4})
    for position in range(1, 5):
        project.api("PUT", f"/audits/open/{position}", {"label": "cat"})
    project.api("POST", "/audits/open/certify")
    project.api("PUT", f"/tasks/{project.tasks[1]}/ruling", {"label": "dog"})
    project.refit()
    return project


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_restored_store_is_whole_and_catches_up_with_label_studio(lab, crew, postgres, tmp_path, into):
    project, file = decided_project(lab, crew), tmp_path / "backup.db"
    before = contents(lab.services)
    assert lab.cli("backup", file).exit_code == 0
    (later,) = project.add_tasks(1)
    crew[2].submit(later, "cat")
    project.reconcile()

    new = {"RELABEL_DATA_DIR": str(tmp_path / "new"), "RELABEL_SECRET": lab.services.credentials.secret}
    lab.env |= new | {"RELABEL_DATABASE_URL": postgres.new_database() if into == "postgresql" else ""}
    assert lab.cli("restore", file).exit_code == 0
    lab.services = Services(Settings.of(lab.env))

    assert all(before.values())
    assert contents(lab.services) == before
    assert file.stat().st_mode & 0o777 == 0o600
    project.set_policy(budget=30)
    assert (project.status.spent, project.stored(later).n_votes, project.queue()) == (9, 1, [later])
    assert "would lose them" in lab.cli("restore", file).stderr


@pytest.mark.parametrize("content", [b"", b"task,label\n" * 500])
def test_a_file_that_is_no_backup_is_refused(tmp_path, content):
    (file := tmp_path / "backup.db").write_bytes(content)
    refusal = cli("restore", file, env={"RELABEL_DATA_DIR": str(tmp_path / "new")})
    assert (refusal.exit_code, "relabel backup" in refusal.stderr, file.read_bytes()) == (1, True, content)


@pytest.mark.parametrize("name", ["no such folder/backup.db", "relabel.db"])
def test_a_backup_to_a_wrong_place_is_refused(tmp_path, name):
    refusal = cli("backup", tmp_path / name, env={"RELABEL_DATA_DIR": str(tmp_path)})
    assert (refusal.exit_code, "Choose another" in refusal.stderr) == (1, True)


def test_a_backup_of_the_wrong_and_empty_store_leaves_the_last_one(tmp_path):
    (file := tmp_path / "backup.db").write_bytes(b"the last one")
    refusal = cli("backup", file, env={"RELABEL_DATA_DIR": str(tmp_path / "wrong")})
    assert (refusal.exit_code, "is empty" in refusal.stderr, file.read_bytes()) == (1, True, b"the last one")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_store_of_every_schema_version_opens_whole(services, database, tmp_path, version):
    """Each file is `decided_project` as that version stored it."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(Path(__file__).with_name("versions").joinpath(f"{version}.sql").read_text())
    assert cli("restore", tmp_path / "old.db", env={"RELABEL_DATA_DIR": str(tmp_path)} | database).exit_code == 0

    view = overview(services, 1)
    assert (view.status.spent, view.status.budget, view.status.fit.n_votes) == (8, 20, 8)
    assert (view.certificate.n_sampled, len(view.status.annotators)) == (4, 2)
    assert task_detail(services, 1, 2).ruling == "dog"
    assert export(services, 1).table["label"].tolist() == ["cat", "dog", "cat", "cat"]
