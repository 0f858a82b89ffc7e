"""What several commands share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from relabel.errors import RelabelError

if TYPE_CHECKING:
    import pandas as pd

    from relabel.formats.export import Export
    from relabel_backend.services import Services

PROJECT_ID = click.IntRange(1, 2**31 - 1)
project_argument = click.argument("project_id", type=PROJECT_ID, metavar="PROJECT_ID")
method_option = click.option(
    "--method", default="auto", show_default=True, help="auto, majority, soft, dawid-skene or joint-em."
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .csv, .json, .jsonl or .parquet file. Without it, CSV is printed.",
)
format_option = click.option(
    "--format",
    "kind",
    metavar="NAME",
    help="csv, json, jsonl, parquet, examples (weighted copies of each task, to train on) or label-studio (to import).",
)


def load_services() -> "Services":
    from relabel_backend.services import Services
    from relabel_backend.settings import Settings

    return Services(Settings.load())


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and nothing elsewhere. Yields the function that names the next step."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console

    with Console(stderr=True).status(first_step) as status:
        yield status.update


def label_writer(output: Path | None, kind: str | None = None) -> Callable[["Export | pd.DataFrame"], None]:
    """Checks the format now, before the work that fills it. Without a `kind`, the file's name tells it."""
    from relabel.formats.export import Export
    from relabel.formats.writers import TABLE_WRITERS, WRITERS, find_format

    name = find_format(output, kind)
    write_table = TABLE_WRITERS["." + WRITERS[name].suffix.rpartition(".")[2]]
    return lambda out: save(output, WRITERS[name].write(out) if isinstance(out, Export) else write_table(out))


def save(path: Path | None, content: bytes) -> None:
    """Whole or not at all: a failure leaves an earlier file as it was."""
    if path is None:
        click.echo(content, nl=False)
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RelabelError(f"Can't write {path}: {error.strerror}. Choose another place for it.") from None


def note(text: str) -> None:
    """To standard error, so that printed labels stay a clean file."""
    click.echo(plain(text), err=True)


def plain(text: str) -> str:
    """Titles, names and classes come from users, and must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
