"""The two packages, and what they may import."""

import ast
import subprocess
import sys

from tests.servers import ROOT

SERVICE_ONLY = {"relabel_backend", "flask", "werkzeug", "redis", "rq", "sqlalchemy", "alembic", "requests", "click"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def test_the_engine_imports_nothing_of_the_service():
    packages = {name.split(".")[0] for path in (ROOT / "relabel").rglob("*.py") for name in imported_by(path)}
    assert "numpy" in packages
    assert not packages & SERVICE_ONLY


def test_the_command_starts_without_numerics_or_a_database():
    script = "import sys, relabel_backend.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "sqlalchemy", "pydantic", "flask"}
