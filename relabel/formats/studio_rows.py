"""Label Studio's CSV, TSV and JSON-MIN exports: one record per annotation, with task data and answers side by side."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from relabel.errors import RelabelError
from relabel.formats.cells import choice_in_cell, find_column, listing, task_in, text_of, unpacked
from relabel.formats.collected import Collected, moment_of
from relabel.formats.form import Kind
from relabel.formats.survey import survey
from relabel.formats.tables import Record

ITS_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
RENAMED_DATA = "_data_"  # The converter's prefix for task data that has the name of a control
NO_ANNOTATOR = ("None", "{}")  # As the converter prints a missing one


def is_annotation(columns: Iterable[str]) -> bool:
    listed = list(columns)
    return all(find_column(listed, [name]) for name in ("id", "annotator", "annotation_id"))


def collect_rows(records: Callable[[], Iterator[Record]], found: Collected) -> None:
    wanted, first = found.wanted, next(records())[1]
    own = {name: find_column(first, [name]) or name for name in ITS_OWN}
    names = tuple(wanted.form.by_name) if wanted.form else wanted.questions or _guess_questions(records, found, own)
    keeps_data, not_data = bool(wanted.keys) or wanted.whole_data, {*own.values(), *names}
    for number, cells in records():
        if sum(cell is not None for cell in cells.values()) < 2:  # A note under the table
            continue
        if not (task := task_in(cells.get(own["id"]))):
            raise RelabelError(f"{found.path}, row {number:,}, has no 'id' of a task. Fill it in, or remove the row.")
        data = {name.removeprefix(RENAMED_DATA): cell for name, cell in cells.items() if name not in not_data}
        found.add_task(task, {name: unpacked(cell) for name, cell in data.items()} if keeps_data else data)
        picks = answers_in(cells, {name: name for name in names}, found)
        annotation_id, annotator = (text_of(cells.get(own[name])) for name in ("annotation_id", "annotator"))
        if annotation_id or picks:  # A task without annotations has a row too.
            moment = moment_of({name: cells.get(own[name]) for name in ("updated_at", "created_at")}, annotation_id)
            found.add_annotation(task, "" if annotator in NO_ANNOTATOR else annotator, picks, moment)


def answers_in(cells: Mapping[str, Any], columns: Mapping[str, str], found: Collected) -> dict[str, Any]:
    """The picks in one row, given the column of each question."""
    picks = {}
    for name, column in columns.items():
        chosen = choice_in_cell(cells.get(column))
        if chosen is None:
            found.unsupported[name] = ""
        elif chosen[1]:
            picks[name] = chosen[1]
            if chosen[0] != Kind.CHOICES or name not in found.controls:
                found.controls[name] = chosen[0], ""
    return picks


def _guess_questions(records: Callable[[], Iterator[Record]], found: Collected, own: dict[str, str]) -> tuple[str, ...]:
    """These formats don't mark the columns that are answers, so it takes a sign that task data can't give."""
    not_answers = {*own.values(), *found.wanted.features}
    columns = {name: column for name, column in survey(records(), own["id"]).items() if name not in not_answers}
    # JSON-MIN puts answers between the id and the annotator. An id that comes first is the task data's own.
    keys = list(next(records())[1])
    after_id = keys[keys.index(own["id"]) + 1 : keys.index(own["annotator"])] if keys[0] != own["id"] else []
    names = [
        name
        for name, column in columns.items()
        if column.has_choices or (column.holds_options and (column.varies or name in after_id))
    ]
    found.unsupported |= {name: "" for name, c in columns.items() if name not in names and (c.has_regions or c.varies)}
    plausible = [
        name
        for name, column in columns.items()
        if column.holds_options
        and 1 < len(column.values) < len(column.first_on_task)
        and all(any(map(str.isalpha, value)) for value in column.values)
    ]
    if not names and len(plausible) != 1:
        raise RelabelError(
            f"{found.path} doesn't say which of its columns holds the answers: {listing(plausible or columns)}. "
            "Name it with --question, or give the labeling config with --config."
        )
    doubtful = [name for name in plausible if names and name not in names and not after_id]
    rest = f", and {listing(doubtful)} for task data" if doubtful else ""
    found.notices.append(f"Took {listing(names or plausible)} for the answers{rest}. If that is wrong, use --question.")
    return tuple(names or plausible)
