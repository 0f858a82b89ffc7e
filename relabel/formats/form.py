"""A labeling config, reduced to what Relabel needs: the questions that annotators answer, and what they see."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

Data = Mapping[str, Any]  # A task's data, whole or as `Form.kept` leaves it
Value = str | list[str]  # One option, or a sorted list if the question takes several. A rating is its digits.
Answer = dict[str, Value]  # By question. A question that was hidden, or left blank where one option is due, is absent.
Pick = tuple[str, ...]  # An option as Label Studio stores it: the aliases or values from the root of its tree down

PATH_SEPARATOR = " / "  # As Label Studio shows a path in a taxonomy
MAX_DEPTH = 20  # Of a tree of options. Real taxonomies have a handful of levels.


class Kind(StrEnum):
    """Each is also the `type` of its results in Label Studio."""

    CHOICES = "choices"
    TAXONOMY = "taxonomy"
    RATING = "rating"
    PAIRWISE = "pairwise"


@dataclass(frozen=True)
class Option:
    shown: tuple[str, ...]  # What annotators read, from the root of its tree down
    stored: Pick

    @classmethod
    def plain(cls, *path: str) -> "Option":
        return cls(path, path)

    @property
    def value(self) -> str:
        return PATH_SEPARATOR.join(self.shown)


class Menu:
    """The options of one question on one task."""

    def __init__(self, options: Iterable[Option]) -> None:
        options = list(options)
        self.by_value: dict[str, Option] = {}
        for option in options:
            self.by_value.setdefault(option.value, option)
        self.values = tuple(self.by_value)
        self._by_pick: dict[Pick, str] = {(value.strip(),): value for value in self.values}  # As a table has them
        self._by_pick |= {option.shown: value for value, option in self.by_value.items()}
        self._by_pick |= {option.stored: option.value for option in options}

    def find(self, pick: Pick) -> str | None:
        """An alias wins over a value that is spelled the same, because the editor stores aliases."""
        return self._by_pick.get(pick)


@dataclass(frozen=True)
class Condition:
    """Show a question only if something is chosen in one of `questions`, or only if nothing is."""

    questions: tuple[str, ...]
    options: tuple[str, ...] = ()  # Values or aliases, without their parents. Empty if any option will do.
    chosen: bool = True


@dataclass(frozen=True)
class Question:
    name: str
    kind: Kind
    fixed: tuple[Option, ...] = ()  # The options that every task has. A rating's are in rising order.
    multiple: bool = False  # Whether several options may be chosen
    source: str | None = None  # The field of the task that holds more options
    conditions: tuple[Condition, ...] = ()  # All must hold for it to be shown.
    required: bool = False
    nested: bool = False  # Whether its options form a tree
    to_name: str = ""
    numeric: bool = False  # Whether its options came as whole numbers, and should leave as such

    @property
    def options(self) -> tuple[str, ...]:
        """Those that every task has."""
        return self._fixed_menu.values

    def options_for(self, data: Data) -> tuple[str, ...]:
        return self.menu(data).values

    def menu(self, data: Data) -> Menu:
        if self.source is None:
            return self._fixed_menu
        return Menu([*self.fixed, *options_in(field(data, self.source), self.nested)])

    @cached_property
    def _fixed_menu(self) -> Menu:
        return Menu(self.fixed)


@dataclass(frozen=True)
class Form:
    questions: tuple[Question, ...]
    unsupported: tuple[tuple[str, str], ...] = ()  # The name and tag of each control that is left out
    text_fields: tuple[str, ...] = ()  # The task data that annotators read. Other fields may hold the answer.
    media_fields: tuple[tuple[str, str], ...] = ()  # image, audio or video, and the field with its address
    keys: tuple[str, ...] = ()  # The keys of task data that the config mentions

    @cached_property
    def by_name(self) -> dict[str, Question]:
        return {question.name: question for question in self.questions}

    @property
    def notice(self) -> str | None:
        """A sentence that names the controls left out, if there are any."""
        names = ", ".join(f"<{tag}> {name!r}" if tag else repr(name) for name, tag in self.unsupported)
        return f"Left out {names}: Relabel weighs choices about a whole task, not regions or text." if names else None

    def kept(self, data: Data) -> dict[str, Any]:
        """The part of a task's data on which every method here works as it does on the whole."""
        return {key: data[key] for key in self.keys if key in data}

    def shown(self, data: Data) -> dict[str, Any]:
        """What annotators read, as one flat row of texts and numbers."""
        row: dict[str, Any] = {}
        for name in self.text_fields:
            value = field(data, name)
            cells = {f"{name}.{key}": cell for key, cell in value.items()} if isinstance(value, dict) else {name: value}
            row |= {encodable(key): cell if _is_number(cell) else _as_text(cell) for key, cell in cells.items()}
        return row

    def media(self, data: Data) -> list[tuple[str, str]]:
        """The kind and address of each image, audio and video that annotators get."""
        found = [(kind, field(data, name)) for kind, name in self.media_fields]
        listed = [(kind, item) for kind, value in found for item in (value if isinstance(value, list) else [value])]
        return [(kind, address) for kind, address in listed if isinstance(address, str) and address]

    def asked(self, answer: Mapping[str, Value], data: Data) -> list[Question]:
        """The questions on the screen of someone who gives this answer."""
        shown: dict[str, bool] = {}

        def is_shown(question: Question) -> bool:
            if question.name not in shown:
                shown[question.name] = False  # Questions that wait for each other never appear.
                shown[question.name] = all(is_met(condition) == condition.chosen for condition in question.conditions)
            return shown[question.name]

        def is_met(condition: Condition) -> bool:
            for parent in (self.by_name[name] for name in condition.questions if answer.get(name)):
                options = parent.menu(data).by_value
                chosen = [options[value] for value in as_list(answer[parent.name]) if value in options]
                names = {name for option in chosen for name in (option.shown[-1], option.stored[-1])}
                if is_shown(parent) and (not condition.options or not names.isdisjoint(condition.options)):
                    return True
            return False

        return [question for question in self.questions if not question.conditions or is_shown(question)]


def as_list(value: Value) -> list[str]:
    return value if isinstance(value, list) else [value]


def answer_text(answer: Mapping[str, Value] | None) -> str:
    """For display: "cat" for one question, and "animal: cat; colours: black, white" for several."""
    texts = {name: ", ".join(as_list(value)) or "(none)" for name, value in (answer or {}).items()}
    return "; ".join(text if len(texts) == 1 else f"{name}: {text}" for name, text in texts.items())


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, where a text was cut inside an emoji. UTF-8 and pandas can't."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def options_in(nodes: Any, nested: bool, parent: Option | None = None, depth: int = 0) -> Iterator[Option]:
    """From a list of {"value", "alias", "children"}, which is how a task brings its own options."""
    above = parent if parent and nested else Option.plain()
    for node in nodes if isinstance(nodes, list) and depth < MAX_DEPTH else ():
        if isinstance(node, dict) and node.get("value") not in (None, ""):
            value = encodable(str(node["value"]))
            option = Option((*above.shown, value), (*above.stored, encodable(str(node.get("alias") or value))))
            yield option
            yield from options_in(node.get("children"), nested, option, depth + 1)


def field(data: Any, name: str) -> Any:
    """The value that `$name` stands for, such as `$post.replies[0]`. None if the task has none."""
    if name in data:
        return data[name]
    for step in steps(name):
        if isinstance(data, list):
            data = data[int(step)] if step.isdecimal() and int(step) < len(data) else None
        else:
            data = data.get(step) if isinstance(data, Mapping) else None
    return data


def steps(name: str) -> list[str]:
    return re.findall(r"\w+", name)


def _is_number(value: Any) -> bool:
    """Or a gap. An integer past 64 bits is an id, and no array holds it."""
    return value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 64)


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else encodable(str(value))
