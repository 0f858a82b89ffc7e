"""A first pass over a table that doesn't say which of its columns hold answers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from relabel.formats.answers import REGION_KEYS
from relabel.formats.cells import choice_in_cell, text_of, unpacked
from relabel.formats.tables import Record

MAX_OPTIONS = 1000  # More distinct answers than this are free text or measurements.
FEW_OPTIONS = 5  # So few may each appear just once in a small file.
MAX_OPTION_CHARACTERS = 150


@dataclass
class Column:
    values: Counter[str] = field(default_factory=Counter)  # Of plain cells. Counting stops past MAX_OPTIONS.
    first_on_task: dict[str, int] = field(default_factory=dict)  # The hash of its first cell on each task
    is_long: bool = False
    has_choices: bool = False  # Some cell is the result of a choice, such as [{"rating": 4}].
    has_regions: bool = False
    has_objects: bool = False
    varies: bool = False  # Between two rows of one task, which task data never does

    @property
    def holds_options(self) -> bool:
        """Options are short, and they recur across tasks."""
        most = min(max(FEW_OPTIONS, min(self.values.total() / 2, len(self.first_on_task) - 1)), MAX_OPTIONS)
        return not (self.is_long or self.has_objects) and 0 < len(self.values) <= most


def survey(records: Iterable[Record], task_column: str | None) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for number, cells in records:
        task = text_of(cells.get(task_column)) if task_column else str(number)
        for name, cell in cells.items():
            column = columns.get(name) or columns.setdefault(name, Column())
            if not (text := text_of(cell)):
                continue
            column.varies |= column.first_on_task.setdefault(task, hash(text)) != hash(text)
            value = unpacked(cell)
            if objects := [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]:
                column.has_objects = True
                column.has_choices |= choice_in_cell(value) is not None
                column.has_regions |= not REGION_KEYS.isdisjoint(objects[0])
            elif len(text) > MAX_OPTION_CHARACTERS:
                column.is_long = True
            elif len(column.values) <= MAX_OPTIONS and not column.is_long:
                column.values[text.casefold()] += 1
    return columns
