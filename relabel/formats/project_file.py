"""Any file of votes, as the inputs that `relabel.questions` takes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from relabel.errors import RelabelError
from relabel.formats import studio_json, studio_rows, vote_table
from relabel.formats.annotations import Role
from relabel.formats.answers import to_answer
from relabel.formats.cells import WHOLE_NUMBER, find_column, listing
from relabel.formats.collected import UNKNOWN, Collected, Wanted
from relabel.formats.config import MAX_CONFIG_CHARACTERS, parse_form
from relabel.formats.form import Answer, Data, Form
from relabel.formats.inferred_form import infer_form
from relabel.formats.spelling import one_spelling, spelling_notices
from relabel.formats.tables import Record, records, with_numbers
from relabel.formats.text import open_text
from relabel.questions import Ballot, Key

FIRST_RECORDS = 100  # They tell the file's shape. An object in JSON may omit a column that others have.
RECORDS_PER_REPORT = 2000
ODD_SHARE = 0.2  # So few ids that are not numbers are likely errors of a spreadsheet, or a row of totals.
MAX_CELLS = 100_000_000  # Tasks times options: the size of the table of probabilities

LEFT_OUT = {
    Role.EMPTY: "that answered no question",
    Role.REPLACED: "that the same annotator followed with another on the same task: the latest is the vote. "
    "If different people made them, give each their own name or id",
    Role.UNKNOWN_CLASS: "with an option that the config doesn't have, for that question only. Add the option to it",
    Role.SEVERAL_CHOICES: 'with several options where the config allows one. Set choice="multiple" to count them',
}


@dataclass(frozen=True, eq=False)
class ProjectFile:
    form: Form
    tasks: dict[Key, Data]  # What the form shows of each, with long texts cut short
    ballots: list[Ballot]
    gold: dict[Key, Answer]
    evidence: list[Ballot]
    whole_data: dict[Key, Data]  # Empty unless it was wanted
    notices: list[str]  # What was left out or assumed, with the remedy


def read_config(path: Path) -> Form:
    with open_text(path) as text:
        config = text.read(MAX_CONFIG_CHARACTERS + 1)
    try:
        return parse_form(config)
    except RelabelError as error:
        raise RelabelError(f"{path}: {error}") from None


def read_project(
    path: Path, wanted: Wanted | None = None, on_progress: Callable[[int], None] = lambda _: None
) -> ProjectFile:
    """From a Label Studio export or a table of votes. `on_progress` hears how many records have been read."""

    def stream() -> Iterator[Record]:
        for count, record in enumerate(records(path, vote_table.is_header), 1):
            if count % RECORDS_PER_REPORT == 0:
                on_progress(count)
            yield record

    found = Collected(path, wanted or Wanted())
    if found.wanted.form:
        _check_questions(found, found.wanted.form.by_name, "The config")
    columns: dict[str, None] = {}
    is_export = False
    for _, record in islice(stream(), FIRST_RECORDS):
        columns |= dict.fromkeys(record)
        is_export |= studio_json.is_task(record)
    if not columns:
        raise RelabelError(f"{path} holds no tasks. Give a Label Studio export, or a table with a header and rows.")
    if studio_rows.is_annotation(next(stream())[1]):
        studio_rows.collect_rows(stream, found)
    elif is_export and not find_column(columns, vote_table.WORKER):
        studio_json.collect_tasks(stream(), found)
    else:
        vote_table.collect_table(stream, list(columns), found)
    return _project(found)


def _project(found: Collected) -> ProjectFile:
    wanted, form = found.wanted, _form(found)
    choices, chosen = list(found.choices), wanted.questions or tuple(form.by_name)
    depends_on_task = any(question.source for question in form.questions)
    known: dict[tuple[int, bool], tuple[Answer, Iterable[Role]]] = {}

    def answer_of(task: str, choice: int, is_human: bool = True) -> tuple[Answer, Iterable[Role]]:
        if depends_on_task or (choice, is_human) not in known:
            answer, faults = to_answer(dict(choices[choice]), form, found.tasks[task], is_human)
            kept = {name: value for name, value in (answer or {}).items() if name in chosen}
            known[choice, is_human] = kept, {fault for name, fault in faults.items() if name in chosen}
        return known[choice, is_human]

    spelling = _annotator_spelling(found)
    votes: dict[tuple[str, str], Answer] = {}
    left_out: Counter[Role] = Counter()
    for _, task, annotator, choice in sorted(found.annotations, key=lambda annotation: annotation[0]):
        answer, faults = answer_of(task, choice)
        if faults or not answer:
            left_out.update(faults or [Role.EMPTY])
        if answer:
            left_out[Role.REPLACED] += (task, spelling[annotator]) in votes
            votes[task, spelling[annotator]] = answer
    notices = _notices(found, form, left_out)
    if not votes:
        raise _no_votes(found, notices)

    key, name = _typed(found.tasks), _typed({annotator for _, annotator in votes})
    gold = {key[task]: answer for _, task, choice in sorted(found.gold) if (answer := answer_of(task, choice)[0])}
    evidence = [(key[task], model, answer_of(task, choice, False)[0]) for task, model, choice in found.predictions]
    if wanted.questions:  # A question that is weighed alone has no others to wait for.
        form = replace(form, questions=tuple(replace(q, conditions=()) for q in form.questions if q.name in chosen))
    return ProjectFile(
        form,
        {key[task]: data for task, data in _with_numbers(found.tasks).items()},
        [(key[task], name[annotator], answer) for (task, annotator), answer in votes.items()],
        gold,
        [prediction for prediction in evidence if prediction[2]],
        {key[task]: data for task, data in found.whole_data.items()},
        notices,
    )


def _form(found: Collected) -> Form:
    wanted = found.wanted
    form = wanted.form or infer_form(found)
    if not wanted.form and (found.controls or wanted.questions):
        _check_questions(found, found.controls, str(found.path))
    if missing := [name for name in wanted.features if name not in found.fields]:
        raise RelabelError(
            f"{found.path} has no task data named {missing[0]!r}; answers can't be features. "
            f"It has {listing(found.fields) or 'none'}. Correct --features."
        )
    if absent := [name for name in form.text_fields if not any(key in found.fields for key in (name, *form.keys))]:
        found.notices.append(f"The config shows {listing(absent)}, which the file lacks. Is it this project's config?")
    if len(found.tasks) * sum(len(question.options) for question in form.questions) > MAX_CELLS:
        raise RelabelError(f"{found.path} has more tasks times options than the limit of {MAX_CELLS:,}. Split it.")
    return replace(form, text_fields=tuple(dict.fromkeys(form.text_fields + wanted.features)), keys=wanted.keys)


def _annotator_spelling(found: Collected) -> dict[str, str]:
    """Ann and ann are one annotator, unless some task has a vote from each."""
    spelling = one_spelling(Counter(annotator for _, _, annotator, _ in found.annotations))
    varied = {common for name, common in spelling.items() if name != common}
    seats = {(task, name) for _, task, name, _ in found.annotations if spelling[name] in varied}
    apart = {common for (_, common), n in Counter((task, spelling[name]) for task, name in seats).items() if n > 1}
    spelling = {name: name if common in apart else common for name, common in spelling.items()}
    found.notices += spelling_notices(spelling)
    return spelling


def _check_questions(found: Collected, names: Iterable[str], source: str) -> None:
    if missing := [name for name in found.wanted.questions if name not in names]:
        others = f"Its questions are {listing(names)}" if names else f"Its other fields are {listing(found.fields)}"
        raise RelabelError(f"{source} has no choices under {missing[0]!r}. {others}. Correct --question.")


def _notices(found: Collected, form: Form, left_out: Counter[Role]) -> list[str]:
    notices = [*([form.notice] if form.notice else []), *found.notices]
    notices += [f"Left out {_count(n, 'annotation')} {LEFT_OUT[role]}." for role, n in left_out.items() if n]
    odd = [task for task in found.tasks if not task.isdecimal()]
    if 0 < len(odd) <= ODD_SHARE * len(found.tasks):
        notices.append(f"The other tasks are numbered, but not {listing(odd, 5)}. Correct any that is a mistake.")
    if n := found.counts["skips"]:
        notices.append(f"Left out {_count(n, 'skip')}: a skipped annotation is not a vote.")
    if n := found.counts["blank rows"]:
        notices.append(f"Left out {_count(n, 'row')} with no answer.")
    if n := sum(annotator == UNKNOWN for _, _, annotator, _ in found.annotations):
        notices.append(f"Found {_count(n, 'annotation')} with no annotator. All such count as one unknown annotator's.")
    if (n := found.counts["predictions"]) and not found.wanted.predictions:
        notices.append(f"Left out {_count(n, 'prediction')}. To weigh them as evidence, add --use-predictions.")
    if found.wanted.predictions and not found.predictions:
        notices.append("The file holds no predictions. Only a JSON export that has them in full does.")
    if found.wanted.ground_truth and not found.gold:
        notices.append("No annotation is flagged as ground truth. Only a JSON export has that flag.")
    return notices


def _no_votes(found: Collected, notices: list[str]) -> RelabelError:
    seen = f" Its answers are to {listing(found.controls)}." if found.wanted.form and found.controls else ""
    remedy = "Check --question and --config, or export it again once its tasks have answers."
    return RelabelError(" ".join([f"{found.path} holds no votes.{seen}", *notices, remedy]))


def _typed(ids: Iterable[str]) -> dict[str, Key]:
    """Plain whole numbers become integers, so that they sort as numbers, unless other ids stand beside them."""
    is_whole = all(map(WHOLE_NUMBER.fullmatch, ids))
    return {text: int(text) if is_whole else text for text in ids}


def _with_numbers(tasks: dict[str, Data]) -> dict[str, Data]:
    """A CSV file has only text. A field that holds nothing but numbers is numeric in every format."""
    numbers = with_numbers(pd.DataFrame(list(tasks.values()), dtype=object)).select_dtypes("number")
    if numbers.empty:
        return tasks
    rows = zip(tasks.items(), numbers.to_dict("records"), strict=True)
    return {task: {name: row.get(name, value) for name, value in data.items()} for (task, data), row in rows}


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
