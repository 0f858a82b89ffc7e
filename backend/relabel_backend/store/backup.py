"""A backup is an SQLite store, whatever the store that it came from. So restoring it can also change the database."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, func, select, text, update
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store, StoreError
from relabel_backend.store.models import Base, Project

ROWS_AT_ONCE = 2000


def back_up(store: Store, file: Path) -> None:
    """The store as it was at one moment. A failure leaves an earlier file as it was."""
    if file.resolve().is_relative_to(store.data_dir) and file.name.startswith(("relabel.db", "secret")):
        raise RelabelError(f"{file} is Relabel's own file. Choose another name for the backup.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".relabel-") as folder:
            draft = _store_in(Path(folder))
            with store.session() as source, draft.session() as target:
                snapshot = "BEGIN" if store.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
                source.execute(text(snapshot))
                if not _has_projects(source):
                    raise RelabelError(
                        f"The store at {store.name} is empty. Set RELABEL_DATA_DIR and RELABEL_DATABASE_URL as they "
                        "are for `relabel serve`."
                    )
                _copy(source.connection(), target.connection())
            draft.engine.dispose()  # Closing folds the write-ahead log into the one file.
            (draft.data_dir / "relabel.db").chmod(0o600)
            (draft.data_dir / "relabel.db").replace(file)
    except OSError as error:
        raise RelabelError(f"Can't write {file}: {error.strerror}. Choose another place for it.") from None


def restore(store: Store, file: Path) -> None:
    """All or nothing. The backup is opened as a copy, which migrates it and leaves the file as it is."""
    with tempfile.TemporaryDirectory(dir=store.data_dir) as folder, store.session(lock="migrations") as target:
        if _has_projects(target):
            raise RelabelError(
                f"The store at {store.name} holds projects, and a restore would lose them. Point RELABEL_DATA_DIR or "
                "RELABEL_DATABASE_URL to an empty one, and restore before you start the service."
            )
        backup = _open(file, Path(folder))
        with backup.session() as source:
            _copy(source.connection(), target.connection())
        backup.engine.dispose()
        if not store.is_sqlite:
            _advance_sequences(target.connection())
        # Label Studio has moved on. No task is opened there before all of it is read again.
        target.execute(update(Project).values(is_synced=False, sweep_after=0, checked_at=0.0))


def _open(file: Path, folder: Path) -> Store:
    try:
        shutil.copyfile(file, folder / "relabel.db")
        backup = _store_in(folder)
        with backup.session() as session:
            if session.scalar(text("PRAGMA quick_check")) == "ok" and _has_projects(session):
                return backup
    except OSError as error:
        raise RelabelError(f"Can't copy {file}: {error.strerror}. Check it, and the room on the disk.") from None
    except StoreError:
        pass
    raise RelabelError(f"{file} is damaged, or is no backup with a project in it. Give a file from `relabel backup`.")


def _has_projects(session: Session) -> bool:
    return session.scalar(select(Project.id).limit(1)) is not None


def _store_in(folder: Path) -> Store:
    return Store(Settings.of({"RELABEL_DATA_DIR": str(folder)}))


def _copy(source: Connection, target: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        for rows in source.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _advance_sequences(connection: Connection) -> None:
    """PostgreSQL would otherwise give out the copied keys again."""
    for table in Base.metadata.sorted_tables:
        if (key := table.autoincrement_column) is not None:
            connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), func.max(key))))
