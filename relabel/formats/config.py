"""From a Label Studio labeling config to a Form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from relabel.errors import RelabelError
from relabel.formats.form import Condition, Form, Kind, Option, Question, options_in, steps

MAX_CONFIG_CHARACTERS = 2_000_000
MAX_TAGS, MAX_CONTROLS = 100_000, 500
MAX_NESTING = 100  # Of tags. Far more than a person writes, and far less than Python's stack allows.
MAX_RATING, DEFAULT_RATING = 100, 5
SUPPORTED = "Relabel needs a question about the whole task: a <Choices>, <Taxonomy>, <Rating> or <Pairwise> control."
SIDES = (Option.plain("left"), Option.plain("right"))

TEXT_TAGS = {"text", "hypertext", "header", "markdown", "paragraphs", "table", "list", "chat"}
MEDIA_TAGS = {"image": "image", "audio": "audio", "audioplus": "audio", "video": "video"}
VARIABLE = re.compile(r"\$(\w+(?:\.\w+|\[\d{1,9}\])*)")
INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@dataclass(frozen=True)
class _Tag:
    """Label Studio's editor ignores the letter case of the names of tags and attributes."""

    element: Element
    attributes: dict[str, str]
    ancestors: tuple["_Tag", ...]

    @property
    def type(self) -> str:
        return self.element.tag.lower()

    @property
    def lineage(self) -> tuple["_Tag", ...]:
        return (*self.ancestors, self)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    def is_on(self, name: str) -> bool:
        return self[name].lower() == "true"


def parse_form(config: str) -> Form:
    """Raises RelabelError if the config has no question that Relabel can weigh."""
    tags = list(_walk(_parse(config)))
    if sum(bool(tag["toname"]) for tag in tags) > MAX_CONTROLS:
        raise _refusal(f"has more controls than the limit of {MAX_CONTROLS}")
    controls = [(tag, _question(tag)) for tag in tags if tag["toname"]]
    supported = {question.name: (tag, question) for tag, question in controls if question}
    unsupported = tuple((tag["name"], tag.element.tag) for tag, question in controls if not question)
    if not supported:
        found = ", ".join(f"<{tag}> {name!r}" for name, tag in unsupported[:10])
        raise _refusal(f"has only {found}, with no choice between options for the task" if found else "has no control")

    questions = [question for _, question in supported.values()]
    hidden = _hidden_classes(tags)
    visible = [tag for tag in tags if not any(_hides(outer, hidden) for outer in tag.lineage)]
    texts = [tag for tag in visible if tag.type in TEXT_TAGS and tag["valuetype"].lower() != "url"]
    media = [(MEDIA_TAGS[tag.type], name) for tag in visible if tag.type in MEDIA_TAGS for name in _fields(tag)]
    mentioned = [name for tag in tags for value in tag.attributes.values() for name in VARIABLE.findall(value)]
    mentioned += [name for tag in texts for name in _fields(tag)]
    return Form(
        tuple(replace(question, conditions=_conditions(tag, questions)) for tag, question in supported.values()),
        unsupported,
        tuple(dict.fromkeys(name for tag in texts for name in _fields(tag))),
        tuple(dict.fromkeys(media)),
        tuple(dict.fromkeys(key for name in mentioned for key in (steps(name)[0], name))),
    )


def scale(top: int) -> tuple[Option, ...]:
    return tuple(Option.plain(str(level)) for level in range(1, top + 1))


def _parse(config: str) -> Element:
    if len(config) > MAX_CONFIG_CHARACTERS:
        raise _refusal(f"is longer than the limit of {MAX_CONFIG_CHARACTERS:,} characters")
    if config.count("<") - config.count("</") > MAX_TAGS:
        raise _refusal(f"has more tags than the limit of {MAX_TAGS:,}")
    if not config.strip():
        raise _refusal("is empty")
    try:
        return fromstring(config.strip())
    except (ParseError, DefusedXmlException, UnicodeError) as error:
        raise _refusal(f"is not plain XML ({error})") from None


def _walk(element: Element, ancestors: tuple[_Tag, ...] = ()) -> Iterator[_Tag]:
    if len(ancestors) > MAX_NESTING:
        raise _refusal(f"nests its tags more than {MAX_NESTING} deep")
    tag = _Tag(element, _attributes(element), ancestors)
    yield tag
    for child in element:
        yield from _walk(child, tag.lineage)


def _attributes(element: Element) -> dict[str, str]:
    return {name.lower(): value for name, value in element.attrib.items()}


def _question(tag: _Tag) -> Question | None:
    """None unless the control gives one answer per task, out of options that the config or the task lists."""
    about_a_part = tag.is_on("perregion") or tag.is_on("peritem") or tag.is_on("labeling")
    repeated = any(outer.type == "repeater" for outer in tag.ancestors)
    if tag.type not in tuple(Kind) or not tag["name"] or about_a_part or repeated or tag["apiurl"]:
        return None
    question = Question(tag["name"], Kind(tag.type), required=tag.is_on("required"), to_name=tag["toname"])
    if question.kind == Kind.PAIRWISE:
        return replace(question, fixed=SIDES, to_name=question.name)  # The editor attaches its result to itself.
    if question.kind == Kind.RATING:
        top = tag["maxrating"].strip() or str(DEFAULT_RATING)
        is_scale = re.fullmatch(r"[0-9]{1,3}", top) and 2 <= int(top) <= MAX_RATING
        return replace(question, fixed=scale(int(top))) if is_scale else None

    is_tree = question.kind == Kind.TAXONOMY
    nested = is_tree or tag.is_on("allownested")
    question = replace(
        question,
        fixed=tuple(options_in(list(_choices(tag.element)), nested)),
        multiple=tag["maxusages"] != "1" if is_tree else tag["choice"] == "multiple",
        source=next(iter(VARIABLE.findall(tag["value"])), None),
        nested=nested,
    )
    # A lone option is a checkbox if it may be left unticked beside others, and else no choice at all.
    return question if question.source or len(question.options) >= (1 if question.multiple else 2) else None


def _choices(element: Element) -> Iterator[dict[str, Any]]:
    """In the shape that options have in task data. Views may stand between a control and its choices."""
    for child in element:
        if child.tag.lower() == "choice":
            yield {"value": (child.text or "").strip()} | _attributes(child) | {"children": list(_choices(child))}
        else:
            yield from _choices(child)


def _conditions(control: _Tag, questions: list[Question]) -> tuple[Condition, ...]:
    """As in the editor's VisibilityMixin. One that hangs on a region or an unsupported control counts as met."""
    others = [question for question in questions if question.name != control["name"]]
    conditions = []
    for tag in control.lineage:
        when, options = tag["visiblewhen"], tag["whenchoicevalue"]
        if when in ("choice-selected", "choice-unselected"):
            if tag["whentagname"]:
                parents = tuple(question.name for question in others if question.name == tag["whentagname"])
            else:
                parents, options = tuple(question.name for question in others if question.kind == Kind.CHOICES), ""
            conditions.append(Condition(parents, tuple(filter(None, options.split(","))), when == "choice-selected"))
        elif options and not when:
            conditions.append(Condition(tuple(question.name for question in others), (options,)))
    return tuple(condition for condition in conditions if condition.questions)


def _fields(tag: _Tag) -> list[str]:
    return VARIABLE.findall(tag["valuelist"] or tag["value"] or tag.element.text or "")


def _hidden_classes(tags: list[_Tag]) -> set[str]:
    """The selectors, such as .secret, that a <Style> makes invisible."""
    rules = [rule.partition("{") for tag in tags if tag.type == "style" for rule in (tag.element.text or "").split("}")]
    return {name.strip() for selectors, _, body in rules if INVISIBLE.search(body) for name in selectors.split(",")}


def _hides(tag: _Tag, hidden_classes: set[str]) -> bool:
    return bool(INVISIBLE.search(tag["style"])) or any(
        f".{name}" in hidden_classes for name in tag["classname"].split()
    )


def _refusal(finding: str) -> RelabelError:
    return RelabelError(f"The labeling config {finding}. {SUPPORTED} Change it under Settings > Labeling Interface.")
