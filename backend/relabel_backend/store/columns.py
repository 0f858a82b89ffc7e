"""Column types that hold whatever users' data holds, alike on SQLite and PostgreSQL."""

import json
from typing import Any

from sqlalchemy import Dialect, Text, TypeDecorator


class Words(TypeDecorator[str]):
    """Text, less the NUL that PostgreSQL refuses and the halves of emoji that no database can encode."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "")


class Document(TypeDecorator[dict[str, Any]]):
    """JSON as text, because PostgreSQL's own type refuses NaN."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: dict[str, Any] | None, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)
