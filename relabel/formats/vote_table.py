"""Tables with one row per vote, or with one row per task and a column per annotator."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from relabel.errors import RelabelError
from relabel.formats.cells import find_column, listing, task_in, text_of, unpacked
from relabel.formats.collected import Collected
from relabel.formats.studio_rows import answers_in
from relabel.formats.survey import Column, survey
from relabel.formats.tables import INDEX, Record

# The names that each column is known by, the preferred one first.
TASK = ("task", "task_id", "item", "item_id")
WORKER = ("worker", "worker_id", "annotator", "annotator_id", "performer", "rater", "rater_id", "completed_by")
LABEL = ("label", "answer", "choice", "vote")
NOT_ANNOTATORS = ("gold", "truth", "ground_truth", "true_label", "final", "majority", "consensus", "prediction")
# A grid of annotators has many gaps, and R, pandas and spreadsheets each fill them with a mark of their own.
GAPS = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "\N{EN DASH}", "\N{EM DASH}"})
SHAPES = (
    "Give one row per vote with the columns task, worker and label, "
    "or one row per task with a column per annotator, and name those with --annotators."
)

Records = Callable[[], Iterator[Record]]


def is_header(row: Sequence[str]) -> bool:
    return len(row) > 1 and find_column(row, (*TASK, "id", *WORKER)) is not None


def collect_table(records: Records, columns: list[str], found: Collected) -> None:
    found.is_typed_by_hand = True
    wanted, worker = found.wanted, find_column(columns, WORKER)
    if wanted.annotators or not (worker or find_column(columns, (*wanted.questions, *LABEL))):
        _collect_grid(records, columns, found)
    else:
        _collect_votes(records, columns, found)


def _collect_votes(records: Records, columns: list[str], found: Collected) -> None:
    task_column = _column(found, columns, (*TASK, "id"), SHAPES)
    worker_column = _column(found, columns, WORKER, SHAPES)
    form, remedy = found.wanted.form, "Name the column that holds the answers with --question."
    if form and len(form.questions) == 1:
        name = form.questions[0].name
        questions = {name: _column(found, columns, (name, *LABEL), "Give the answers' column that name.")}
    elif form:
        questions = {name: find_column(columns, [name]) or name for name in form.by_name}
    elif found.wanted.questions:
        questions = {name: _column(found, columns, [name], remedy) for name in found.wanted.questions}
    else:
        questions = {name: name for name in [_column(found, columns, LABEL, remedy)]}

    not_data, tasks = {task_column, worker_column, *questions.values()}, set()
    for number, cells in records():
        task, annotator = task_in(cells.get(task_column)), text_of(cells.get(worker_column))
        picks = answers_in(cells, questions, found)
        if picks and not (task and annotator):
            raise _nameless(found, number, worker_column if task else task_column)
        if picks:
            found.add_annotation(task, annotator, picks)
            tasks.add(task)
        elif annotator:
            found.counts["blank rows"] += 1
        # A row with only its first cell filled is a note under the table.
        if found.lacks(task) and any(text_of(cell) for name, cell in cells.items() if name != task_column):
            found.add_task(task, {name: unpacked(cell) for name, cell in cells.items() if name not in not_data})
    if tasks and len(tasks) == len(found.annotations) and task_column == find_column(columns, ["id"]):
        found.notices.append(f"No two rows share an {task_column!r}. If it numbers the rows, add a column named task.")


def _collect_grid(records: Records, columns: list[str], found: Collected) -> None:
    wanted = found.wanted
    named = find_column(columns, (*TASK, "id"))
    annotators = [_column(found, columns, [name], "Correct the name in --annotators.") for name in wanted.annotators]
    if not annotators:
        others = {
            name: column
            for name, column in survey(records(), named).items()
            if name not in (named, INDEX, *wanted.keys)
        }
        annotators = _sharing_options(others)
        if len(annotators) < 2:
            _column(found, columns, WORKER, SHAPES)
        found.notices.append(
            f"Took the columns {listing(annotators)} for annotators. If that is wrong, use --annotators."
        )
    task_column = named or next((name for name in columns[:1] if name not in (*annotators, *wanted.keys)), None)
    if not named:
        found.notices.append(
            f"No column is named task, so {repr(task_column) if task_column else 'its row'} names each."
        )

    question = next(iter(wanted.questions or (wanted.form.by_name if wanted.form else LABEL)))
    declared = wanted.form.by_name[question].options if wanted.form else ()
    gaps: Counter[str] = Counter()
    for number, cells in records():
        task = task_in(cells.get(task_column)) if task_column else str(number)
        if task and not any(char.isalnum() for cell in cells.values() for char in text_of(cell)):
            continue  # A rule, or a row of dashes
        if task in found.tasks:
            raise RelabelError(f"{found.path}, row {number:,}, repeats the task {task!r}. {SHAPES}")
        for annotator in annotators:
            text = text_of(cells.get(annotator))
            if text.casefold() in GAPS and text not in declared:
                gaps[text] += 1
            elif picks := answers_in(cells, {question: annotator}, found):
                if not task:
                    raise _nameless(found, number, task_column)
                found.add_annotation(task, annotator, picks)
        if task:
            data = {name: unpacked(cell) for name, cell in cells.items() if name not in (task_column, *annotators)}
            found.add_task(task, data)
    if gaps:
        found.notices.append(
            f"Read {listing(gaps)} as no vote, in {gaps.total():,} cells. If that is an option, list it in a --config."
        )


def _sharing_options(columns: dict[str, Column]) -> list[str]:
    """Annotators answer from one list, so most of what stands in one's column also stands in another's."""
    answers = {
        name: {value: n for value, n in column.values.items() if value not in GAPS}
        for name, column in columns.items()
        if not (column.is_long or column.has_objects or find_column([name], NOT_ANNOTATORS))
    }
    n_columns = Counter(value for values in answers.values() for value in values)
    shared = {name: sum(n for value, n in values.items() if n_columns[value] > 1) for name, values in answers.items()}
    return [name for name, n_shared in shared.items() if n_shared and 2 * n_shared >= sum(answers[name].values())]


def _column(found: Collected, columns: list[str], names: Sequence[str], remedy: str) -> str:
    if column := find_column(columns, names):
        return column
    raise RelabelError(f"{found.path} has no column {names[0]!r}. Its columns are {listing(columns)}. {remedy}")


def _nameless(found: Collected, number: int, column: str | None) -> RelabelError:
    return RelabelError(
        f"{found.path}, row {number:,}, has an answer but no {column!r}. Fill it in, or remove the row."
    )
