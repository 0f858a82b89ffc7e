"""A task as an expert is shown it: what annotators see, and the questions. It holds no label and no vote."""

from dataclasses import dataclass

from relabel.errors import RelabelError
from relabel.formats.form import Data, Form
from relabel_backend.media import check_allowed
from relabel_backend.settings import Settings


@dataclass(frozen=True)
class File:
    kind: str  # image, audio or video
    problem: str | None  # why Relabel won't fetch it


@dataclass(frozen=True)
class Prompt:
    name: str
    options: tuple[str, ...]
    multiple: bool
    is_conditional: bool


@dataclass(frozen=True)
class Exhibit:
    task: int
    texts: dict[str, str]
    files: list[File]
    questions: list[Prompt]


def exhibit(settings: Settings, form: Form, task_id: int, data: Data) -> Exhibit:
    texts = {name: str(value) for name, value in form.shown(data).items() if value not in (None, "")}
    files = [File(kind, _problem(settings, task_id, address)) for kind, address in form.media(data)]
    prompts = [Prompt(q.name, q.options_for(data), q.multiple, bool(q.conditions)) for q in form.questions]
    return Exhibit(task_id, texts, files, prompts)


def file_address(form: Form, data: Data, position: int) -> str:
    files = form.media(data)
    if not 0 <= position < len(files):
        raise RelabelError(f"The task has no file {position}.")
    return files[position][1]


def _problem(settings: Settings, task_id: int, address: str) -> str | None:
    try:
        check_allowed(settings, task_id, address)
    except RelabelError as error:
        return str(error)
    return None
