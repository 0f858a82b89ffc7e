"""From a Label Studio labeling config to the question that annotators answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from relabel.errors import RelabelError

MAX_CONFIG_CHARACTERS = 2_000_000
SUPPORTED = (
    "Relabel supports exactly one question: a single-choice <Choices> control with two or more fixed <Choice> values."
)

# Tags that put task data on the screen as text. Images, audio and video are shown too, but hold only an address.
TEXT_TAGS = {"text", "hypertext", "header", "markdown", "paragraphs", "table", "list"}
VARIABLE = re.compile(r"\$(\w+(?:\.\w+)*)")


@dataclass(frozen=True)
class Question:
    name: str
    options: Mapping[str, str]  # What a result may hold (a choice's alias, or its value) -> the class
    fields: tuple[str, ...]  # The task data that annotators see. Other fields may hold the answer.

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(self.options.values()))

    def shown(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a task's data that annotators see, as one flat row of texts and numbers."""
        row: dict[str, Any] = {}
        for field in self.fields:
            value = data[field] if field in data else _follow(data, field.split("."))
            cells = (
                {f"{field}.{key}": cell for key, cell in value.items()} if isinstance(value, dict) else {field: value}
            )
            row |= {name: _as_text(cell) if isinstance(cell, dict | list) else cell for name, cell in cells.items()}
        return row


def parse_question(config: str) -> Question:
    root = _parse(config)
    controls = [tag for tag in root.iter() if "toname" in _attributes(tag)]
    if len(controls) != 1 or controls[0].tag.lower() != "choices":
        found = ", ".join(f"<{tag.tag}> {tag.get('name', '')!r}" for tag in controls[:10]) or "no control"
        raise _unsupported(f"has {found}")
    control, attributes = controls[0], _attributes(controls[0])
    if attributes.get("choice") == "multiple":
        raise _unsupported("allows several choices at once")
    if attributes.get("value"):
        raise _unsupported("takes its choices from each task")
    if "true" in (attributes.get("perregion"), attributes.get("peritem"), attributes.get("allownested")):
        raise _unsupported("asks its question per region, per item or as a tree")

    choices = [_attributes(tag) for tag in control.iter() if tag.tag.lower() == "choice" and tag.get("value")]
    if any(choice["value"].startswith("$") for choice in choices):
        raise _unsupported("takes its choices from each task")
    options = {choice["value"]: choice["value"] for choice in choices}
    if len(options) < 2:
        raise _unsupported("has fewer than two choices")
    options |= {choice["alias"]: choice["value"] for choice in choices if choice.get("alias")}
    return Question(attributes.get("name", ""), options, _shown_fields(root))


def _parse(config: str) -> Element:
    if len(config) > MAX_CONFIG_CHARACTERS:
        raise _unsupported(f"is longer than the limit of {MAX_CONFIG_CHARACTERS:,} characters")
    if not config.strip():
        raise _unsupported("is empty")
    try:
        return fromstring(config.strip())
    except (ParseError, DefusedXmlException, UnicodeError) as error:
        raise _unsupported(f"is not plain XML ({error})") from None


def _shown_fields(root: Element) -> tuple[str, ...]:
    shown = [_attributes(tag) for tag in root.iter() if tag.tag.lower() in TEXT_TAGS]
    values = [attributes.get("value", "") for attributes in shown if attributes.get("valuetype") != "url"]
    return tuple(dict.fromkeys(name for value in values for name in VARIABLE.findall(value)))


def _attributes(tag: Element) -> dict[str, str]:
    """Label Studio's editor ignores the letter case of attribute names."""
    return {name.lower(): value for name, value in tag.attrib.items()}


def _follow(data: Any, path: list[str]) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def _unsupported(finding: str) -> RelabelError:
    return RelabelError(f"The labeling config {finding}. {SUPPORTED} Change it under Settings > Labeling Interface.")
