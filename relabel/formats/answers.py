"""Between Label Studio's results and answers, which are plain JSON: {"animal": "cat", "colours": ["black"]}."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from relabel.errors import RelabelError
from relabel.formats.annotations import Annotation, Role
from relabel.formats.form import Answer, Data, Form, Kind, Pick, Question, as_list, encodable

VALUE_KEYS = {Kind.CHOICES: "choices", Kind.TAXONOMY: "taxonomy", Kind.RATING: "rating", Kind.PAIRWISE: "selected"}
NOT_CHOSEN = {Kind.RATING: ("0",), Kind.PAIRWISE: ("none",)}  # What the editor holds once a choice is taken back
REGION_KEYS = frozenset({"start", "end", "x", "y", "points", "rle", "sequence", "ranges"})

Picks = Mapping[str, tuple[Pick, ...]]  # What one annotation chose, by control, before it is checked against a form


def read_answers(annotations: Iterable[Annotation], form: Form, data: Data) -> dict[int, tuple[Role, Answer | None]]:
    """The role and the answer of each of one task's annotations, by id. An annotator's latest answer is their vote.

    `data` is the task's, since options may come from it. Only votes and replaced votes have an answer.
    """
    answers: dict[int, tuple[Role, Answer | None]] = {}
    voted: set[int] = set()
    for annotation in sorted(annotations, key=lambda a: (a.updated_at, a.id), reverse=True):
        answer, faults = to_answer(picks_in(annotation.result), form, data)
        if annotation.was_cancelled:
            answers[annotation.id] = Role.SKIP, None
        elif answer is None:
            answers[annotation.id] = next(iter(faults.values()), Role.EMPTY), None
        else:
            answers[annotation.id] = Role.REPLACED if annotation.completed_by in voted else Role.VOTE, answer
            voted.add(annotation.completed_by)
    return answers


def read_prediction(result: Any, form: Form, data: Data) -> Answer | None:
    """A model's answer, from the `result` of its prediction. It says nothing about the questions that it omits."""
    return to_answer(picks_in(result), form, data, blank_means_none=False)[0]


def check_answer(submitted: Mapping[str, Any], form: Form, data: Data) -> Answer:
    """An expert's input, {question: option or list of options}, as a valid answer to the task, or RelabelError.

    Blank values are no answer, and answers to questions that the others hide are dropped.
    """
    if unknown := [name for name in submitted if name not in form.by_name]:
        raise RelabelError(f"There is no question {unknown[0]!r}. The questions are: {', '.join(form.by_name)}.")
    listed = {name: value if isinstance(value, list) else [value] for name, value in submitted.items()}
    texts = {name: [str(value) for value in values if value not in (None, "")] for name, values in listed.items()}
    picks = {}
    for name, values in texts.items():
        options = form.by_name[name].menu(data).by_value
        picks[name] = tuple(options[value].stored if value in options else (value,) for value in values)
    answer, faults = to_answer(picks, form, data)
    for name, fault in faults.items():
        remedy = "Choose only one of" if fault == Role.SEVERAL_CHOICES else "Choose from"
        offered = ", ".join(form.by_name[name].options_for(data)[:20])
        raise RelabelError(f"{', '.join(map(repr, texts[name]))} doesn't answer {name!r}. {remedy}: {offered}.")
    for question in form.asked(answer or {}, data):
        if answer is None or (question.required and question.name not in answer):
            raise RelabelError(f"The question {question.name!r} has no answer. Choose one of its options.")
    return answer or {}


def to_answer(
    picks: Picks, form: Form, data: Data, blank_means_none: bool = True
) -> tuple[Answer | None, dict[str, Role]]:
    """The answer, or None if no question has one, and what is wrong with each question that had to be left out."""
    answer: Answer = {}
    faults: dict[str, Role] = {}
    for question in form.questions:
        if not picks.get(question.name):
            continue
        menu = question.menu(data)
        found = {menu.find(pick) for pick in picks[question.name]}
        values = sorted(value for value in found if value is not None)
        if None in found:
            faults[question.name] = Role.UNKNOWN_CLASS
        elif question.multiple or len(values) == 1:
            answer[question.name] = values if question.multiple else values[0]
        else:
            faults[question.name] = Role.SEVERAL_CHOICES
    asked = form.asked(answer, data)
    faults = {question.name: faults[question.name] for question in asked if question.name in faults}
    if not any(question.name in answer for question in asked):
        return None, faults
    for question in asked:
        # Someone who answers the rest and ticks no box says that none applies.
        if blank_means_none and question.multiple and not question.required and question.name not in faults:
            answer.setdefault(question.name, [])
    return {question.name: answer[question.name] for question in asked if question.name in answer}, faults


def picks_in(result: Any) -> Picks:
    picks: dict[str, tuple[Pick, ...]] = {}
    for item in items_in(result):
        if chosen := choice_in(item):
            picks[item["from_name"]] = picks.get(item["from_name"], ()) + chosen[1]
    return picks


def items_in(result: Any) -> Iterator[dict[str, Any]]:
    """Label Studio's API stores any JSON as a result, and old exports wrap its items in a second list."""
    for entry in result if isinstance(result, list) else ():
        for item in entry if isinstance(entry, list) else [entry]:
            if isinstance(item, dict) and isinstance(item.get("from_name"), str):
                yield item


def choice_in(item: Mapping[str, Any]) -> tuple[Kind, tuple[Pick, ...]] | None:
    """What an item of a result chose. None if it is about a region or a part of the task, or of another kind."""
    value = item.get("value")
    if not isinstance(value, dict) or "item_index" in item or not REGION_KEYS.isdisjoint(value):
        return None
    for kind, key in VALUE_KEYS.items():
        if key in value:
            entries = value[key] if isinstance(value[key], list) else [value[key]]
            picks = (tuple(map(as_name, entry if isinstance(entry, list) else [entry])) for entry in entries)
            return kind, tuple(pick for pick in picks if any(pick) and pick != NOT_CHOSEN.get(kind))
    return None


def as_name(value: Any) -> str:
    """JSON and spreadsheets don't tell 4.0 from 4."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else encodable(str(value))


def to_result(answer: Answer, form: Form, data: Data) -> list[dict[str, Any]]:
    """The `result` that the editor would have stored for this answer."""
    chosen = [(form.by_name[name], as_list(value)) for name, value in answer.items() if value]
    return [
        {
            "from_name": question.name,
            "to_name": question.to_name,
            "type": question.kind.value,
            "value": {VALUE_KEYS[question.kind]: _stored(question, values, data)},
        }
        for question, values in chosen
    ]


def _stored(question: Question, values: list[str], data: Data) -> Any:
    if question.kind == Kind.RATING:
        return int(values[0])
    if question.kind == Kind.PAIRWISE:
        return values[0]
    options = question.menu(data).by_value
    return [list(options[value].stored) if question.nested else options[value].stored[0] for value in values]
