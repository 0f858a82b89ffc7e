"""What an experiment hands to whoever shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import pandas as pd

Job = TypeVar("Job")


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    numbers: pd.DataFrame
    decimals: int = 3


class Track(Protocol):
    """Passes the jobs through, and may show how many are done."""

    def __call__(self, jobs: Sequence[Job], name: str, /) -> Iterable[Job]: ...


def untracked(jobs: Sequence[Job], name: str, /) -> Iterable[Job]:
    return jobs
