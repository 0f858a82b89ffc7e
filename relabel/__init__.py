"""Turn annotators' votes into one label per task, and say where another vote is worth its cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relabel.api import aggregate, prioritize
    from relabel.audit import draw_audit
    from relabel.classifier import train_classifier
    from relabel.errors import RelabelError
    from relabel.result import Result

__all__ = ["RelabelError", "Result", "aggregate", "draw_audit", "prioritize", "train_classifier"]

# Resolved on first use, so that a command that needs no numerics doesn't wait for NumPy and pandas to load.
_HOMES = {
    "RelabelError": "relabel.errors",
    "Result": "relabel.result",
    "aggregate": "relabel.api",
    "draw_audit": "relabel.audit",
    "prioritize": "relabel.api",
    "train_classifier": "relabel.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'relabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
