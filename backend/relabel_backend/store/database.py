"""The database, and the locks that all of its processes share."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError
from sqlalchemy.orm import Session

from relabel.errors import RelabelError
from relabel_backend.settings import Settings
from relabel_backend.store import locks

BUSY_SECONDS = 60
CONNECT_SECONDS = 5
LOCK_POLL_SECONDS = 0.01
MIN_FREE_BYTES = 1 << 20
# Each end then gives up on a machine that has vanished within 10 seconds, and its locks are free.
KEEPALIVE = {"keepalives_idle": 4, "keepalives_interval": 2, "keepalives_count": 2, "tcp_user_timeout": 8000}


class StoreError(RelabelError):
    """The database or its disk failed. The same request can work later."""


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
        self.engine = _engine(settings)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.name = repr(self.engine.url.set(query={}))  # Without the password, wherever the URL has it.
        self._migrate()

    @contextmanager
    def session(self, lock: str | None = None) -> Iterator[Session]:
        """Commits at the end. Commit before any slow call too: SQLite has one writer at a time.

        A `lock` has no time limit that a slow holder could pass, and is free the moment that its holder dies.
        """
        with (
            self._explained(),
            self._file_lock(lock).acquire(poll_interval=LOCK_POLL_SECONDS) if lock else nullcontext(),
            self.engine.connect() as connection,
            locks.advisory_lock(connection, lock) if lock and not self.is_sqlite else nullcontext(),
            Session(connection, expire_on_commit=False) as session,
        ):
            yield session
            session.commit()

    def is_locked(self, lock: str) -> bool:
        try:
            with self._file_lock(lock).acquire(blocking=False), self._explained(), self.engine.connect() as connection:
                return not self.is_sqlite and locks.is_taken(connection, lock)
        except Timeout:
            return True

    def disk_fault(self) -> str | None:
        """The one fault that can't be read from the store, since it keeps faults from being written there."""
        if shutil.disk_usage(self.data_dir).free >= MIN_FREE_BYTES:
            return None
        return f"The disk that holds {self.data_dir} is full. Free some space, and Relabel goes on by itself."

    def _file_lock(self, name: str) -> FileLock:
        return FileLock(self.data_dir / "locks" / name)

    def _migrate(self) -> None:
        with self.session(lock="migrations") as session:
            connection = session.connection()
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")  # Python's driver starts none for DDL; a kill would leave half.
            try:
                command.upgrade(alembic_config(connection), "head")
            except CommandError:
                raise RelabelError("The store was written by a newer Relabel. Upgrade Relabel to open it.") from None
            except ProgrammingError as error:
                raise StoreError(
                    f"Can't make the tables at {self.name}: {_cause(error)}. Give Relabel a database that it owns."
                ) from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            remedy = "Check it and its disk." if self.is_sqlite else "Start it, or correct RELABEL_DATABASE_URL."
            raise StoreError(f"The store at {self.name} failed: {_cause(error)}. {remedy}") from None


def alembic_config(connection: Any) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _engine(settings: Settings) -> Engine:
    url = _url(settings)
    # No limit on connections: threads that wait for a lock must not leave none for its holder.
    options: dict[str, Any] = {"pool_pre_ping": True, "hide_parameters": True, "max_overflow": -1}
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, **options)
        event.listen(engine, "connect", _tune_sqlite)
        return engine
    ours = {"connect_timeout": CONNECT_SECONDS} | KEEPALIVE
    # With PostgreSQL's own placeholders, psycopg needn't rewrite long statements, which doubles their time.
    url = url.set(drivername="postgresql+psycopg")
    engine = create_engine(url, connect_args=ours, paramstyle="numeric_dollar", **options)
    event.listen(engine, "connect", _tune_postgresql, insert=True)
    return engine


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "relabel.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
        # An unescaped @ makes the rest of a password the host, which errors would then show.
        if url.get_backend_name() in ("sqlite", "postgresql", "postgres") and "@" not in (url.host or ""):
            return url
    except (ArgumentError, ValueError):
        pass
    raise RelabelError(
        "RELABEL_DATABASE_URL is not usable. Give an address like postgresql://user:password@host/database, with %40 "
        "for an @ in the password, or unset it to use SQLite in the data directory."
    )


def _cause(error: DatabaseError) -> str:
    return str(error.orig).splitlines()[0].rstrip(".")


def _tune_postgresql(connection: Any, _record: Any) -> None:
    from psycopg import RawCursor, RawServerCursor

    connection.cursor_factory, connection.server_cursor_factory = RawCursor, RawServerCursor
    connection.execute(";".join(f"SET tcp_{name.removeprefix('tcp_')} = {value}" for name, value in KEEPALIVE.items()))
    connection.commit()


def _tune_sqlite(connection: Any, _record: Any) -> None:
    for pragma in (f"busy_timeout={BUSY_SECONDS * 1000}", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
