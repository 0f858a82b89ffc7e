"""The locks' names, and PostgreSQL's locks for processes that share a database and no data directory."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, func, select

NAMESPACE = 0x52454C41  # "RELA". Other programs may use advisory locks in the same database.


def reconcile(project_id: int) -> str:
    return f"project-{project_id}"


def refit(project_id: int) -> str:
    return f"refit-{project_id}"


def audit(project_id: int) -> str:
    return f"audit-{project_id}"


@contextmanager
def advisory_lock(connection: Connection, name: str) -> Iterator[None]:
    """It lasts as long as the connection. So whoever has lost it can store nothing more, and finds that out."""
    connection.execute(select(func.pg_advisory_lock(*_key(name))))
    connection.commit()
    try:
        yield
    finally:
        if not connection.invalidated:
            connection.rollback()
            connection.execute(select(func.pg_advisory_unlock(*_key(name))))
            connection.commit()


def is_taken(connection: Connection, name: str) -> bool:
    return not connection.scalar(select(func.pg_try_advisory_xact_lock(*_key(name))))


def _key(name: str) -> tuple[int, int]:
    return NAMESPACE, zlib.crc32(name.encode()) >> 1
