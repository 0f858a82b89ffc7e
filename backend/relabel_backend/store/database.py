"""The database, and the locks that all processes with one data directory share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, create_engine, event
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel_backend.settings import Settings

BUSY_SECONDS = 60
LOCK_POLL_SECONDS = 0.01


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.data_dir = settings, settings.data_dir
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.data_dir / "locks").mkdir(exist_ok=True)
        except OSError as error:
            raise RelabelError(
                f"Can't use {self.data_dir}: {error.strerror}. Set RELABEL_DATA_DIR to a folder that you can write to."
            ) from None
        default = URL.create("sqlite", database=str(self.data_dir / "relabel.db"))
        url = settings.database_url.get_secret_value() if settings.database_url else default
        try:
            self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
        except (ArgumentError, ImportError, ValueError) as error:
            cause = f"needs the package {error.name}" if isinstance(error, ImportError) else "is not a database URL"
            raise RelabelError(f"RELABEL_DATABASE_URL {cause}. Unset it to use SQLite in the data directory.") from None
        if self.engine.dialect.name == "sqlite":
            event.listen(self.engine, "connect", _tune_sqlite)
        self._migrate()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Commits at the end. Commit before any slow call too: SQLite has one writer at a time."""
        with self._explained(), Session(self.engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """The system releases it the moment that its holder dies, and never before."""
        with FileLock(self.data_dir / "locks" / name).acquire(poll_interval=LOCK_POLL_SECONDS):
            yield

    def _migrate(self) -> None:
        with self.lock("migrations"), self._explained(), self.engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")  # Python's driver starts none for DDL; a kill would leave half.
            try:
                command.upgrade(alembic_config(connection), "head")
            except CommandError:
                raise RelabelError("The store was written by a newer Relabel. Upgrade Relabel to open it.") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            cause = str(error.orig).splitlines()[0]
            raise RelabelError(f"The store at {self.engine.url!r} failed: {cause}. Check it and its disk.") from None


def alembic_config(connection: Any) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _tune_sqlite(connection: Any, _record: Any) -> None:
    for pragma in (f"busy_timeout={BUSY_SECONDS * 1000}", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
