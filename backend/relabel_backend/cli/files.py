"""Commands that work on a file, with no server."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote

import click

from relabel.errors import RelabelError
from relabel_backend.cli.common import (
    format_option,
    label_writer,
    method_option,
    note,
    output_option,
    progress,
    save,
)

if TYPE_CHECKING:
    import pandas as pd

    from relabel.formats.project_file import ProjectFile

Command = TypeVar("Command", bound=Callable[..., None])
Say = Callable[[str], None]
PATH = click.Path(path_type=Path)


def _names(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip() for name in (value or "").split(",") if name.strip()))


def source_options(command: Command) -> Command:
    """Those that make a Source."""
    options = [
        click.argument("file", type=PATH),
        click.option(
            "--question",
            "questions",
            metavar="NAME",
            multiple=True,
            help="A control or column with answers. Repeatable.",
        ),
        click.option("--config", type=PATH, metavar="XML", help="The labeling config. It says what annotators saw."),
        click.option(
            "--features", metavar="COLUMNS", callback=_names, help="What annotators saw, separated by commas."
        ),
        click.option(
            "--annotators", metavar="COLUMNS", callback=_names, help="In a table with a column per annotator."
        ),
        click.option(
            "--use-predictions", is_flag=True, help="Weigh the export's predictions as evidence, not as votes."
        ),
        click.option("--text-model", metavar="MODEL", help="Embed texts with this ONNX model: a name or a folder."),
        click.option("--image-model", metavar="MODEL", help="Embed images with this ONNX model. Needs --images."),
        click.option("--images", type=PATH, metavar="FOLDER", help="Holds each task's image under its file name."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


ground_truth_option = click.option(
    "--ground-truth-is-gold", is_flag=True, help="Take annotations that are flagged as ground truth as right."
)


@dataclass(frozen=True)
class Source:
    file: Path
    questions: tuple[str, ...]
    config: Path | None
    features: tuple[str, ...]
    annotators: tuple[str, ...]
    use_predictions: bool
    text_model: str | None
    image_model: str | None
    images: Path | None
    ground_truth_is_gold: bool = False

    def protect_from(self, output: Path | None) -> None:
        if output and output.resolve() == self.file.resolve():
            raise RelabelError(f"The output would replace the votes in {self.file}. Give -o another name.")
        if output and not output.parent.is_dir():
            raise RelabelError(
                f"Can't write {output}: there is no folder {output.parent}. Choose another place for it."
            )

    def read(self, say: Say, whole_data: bool = False) -> tuple["ProjectFile", "pd.DataFrame | None"]:
        """The project, and its embeddings if a model is named."""
        from relabel.formats.collected import Wanted
        from relabel.formats.project_file import read_config, read_project

        form = read_config(self.config) if self.config else None
        if self.text_model and not (self.features or (form and form.text_fields)):
            raise RelabelError(
                "--text-model has no text to embed. Say what annotators read, with --config or --features."
            )
        if self.image_model and not (form and form.media_fields and self.images and self.images.is_dir()):
            raise RelabelError("--image-model needs a --config that shows an image, and their folder as --images.")
        wanted = Wanted(
            form,
            self.questions,
            self.features,
            self.annotators,
            self.use_predictions,
            self.ground_truth_is_gold,
            whole_data,
        )
        project = read_project(self.file, wanted, lambda count: say(f"Reading the votes: {count:,} records"))
        return project, self._embed(project, say) if self.text_model or self.image_model else None

    def _embed(self, project: "ProjectFile", say: Say) -> "pd.DataFrame":
        from platformdirs import user_cache_path

        from relabel.features.embeddings import ImageEmbedder, TextEmbedder, embed_tasks

        files = {path.name: path for path in self.images.rglob("*") if path.is_file()} if self.images else {}
        cache, missing = user_cache_path("relabel") / "embeddings", []

        def fetch(address: str) -> bytes | None:
            path = files.get(unquote(address.partition("?d=")[2] or address.partition("?")[0]).rpartition("/")[2])
            missing.extend([] if path else [address])
            return path.read_bytes() if path else None

        say("Loading the model")
        text = TextEmbedder(self.text_model, cache) if self.text_model else None
        # An image is cached under its address, which may mean another picture in another folder.
        folder = cache.joinpath("images", *self.images.resolve().parts[1:]) if self.images else None
        image = ImageEmbedder(self.image_model, folder) if self.image_model else None
        features = embed_tasks(
            project.form,
            project.tasks,
            text,
            image,
            fetch,
            lambda done, total: say(f"Embedding: {done:,} of {total:,}"),
        )
        if missing:
            project.notices.append(f"{len(missing):,} images are not in {self.images}, such as {missing[0]!r}.")
        return features


@click.command()
@source_options
@output_option
@format_option
@method_option
@ground_truth_option
def aggregate(output: Path | None, kind: str | None, method: str, **options: Any) -> None:
    """One label per task from a file of votes.

    FILE is a Label Studio export (JSON, JSON-MIN or CSV), or a table with the columns task, worker and label, or with
    a column per annotator (CSV, TSV, JSON Lines, Parquet or xlsx).
    """
    from relabel.formats.export import export_of
    from relabel.formats.writers import find_format
    from relabel.questions.methods import aggregate_form, check_method

    source, write = Source(**options), label_writer(output, kind)
    source.protect_from(output)
    check_method(method)
    with progress("Reading the votes") as say:
        project, features = source.read(say, whole_data=find_format(output, kind) in ("examples", "label-studio"))
        say(f"Weighing {len(project.ballots):,} votes")
        labels = aggregate_form(
            project.form, project.tasks, project.ballots, project.gold, project.evidence, method, features=features
        )
    write(export_of(project.form, project.whole_data or project.tasks, labels))
    for notice in project.notices:
        note(notice)
    if output:
        estimate = f" Estimated accuracy: {labels.estimated_accuracy:.1%}." if method == "auto" else ""
        note(f"Wrote {len(labels.tasks):,} tasks to {output}, from {len(project.ballots):,} votes.{estimate}")


@click.command("next")
@source_options
@output_option
@click.option("--budget", type=int, metavar="N", help="How many more labels to buy. Without it, all that would help.")
@click.option("--min-labels", type=int, default=1, show_default=True, help="Per task, even if it is settled.")
@click.option("--max-labels", type=int, default=7, show_default=True, help="Per task, even if it is doubtful.")
@click.option("--strategy", default="auto", show_default=True, help="auto, or one of the paper's, such as lu or nlmu.")
@ground_truth_option
def next_tasks(
    output: Path | None, budget: int | None, min_labels: int, max_labels: int, strategy: str, **options: Any
) -> None:
    """Which tasks to label again, and why.

    FILE is as for `relabel aggregate`. Each listed task should get one more label, from someone who hasn't seen it.
    """
    from relabel.policy import Policy
    from relabel.questions import refit
    from relabel.questions.requests import wanted_votes

    source, write = Source(**options), label_writer(output)
    source.protect_from(output)
    policy = Policy().changed(
        {"budget": budget, "min_labels": min_labels, "max_labels": max_labels, "strategy": strategy}
    )
    with progress("Reading the votes") as say:
        project, features = source.read(say)
        say(f"Weighing {len(project.ballots):,} votes")
        votes = project.tasks, project.ballots, project.gold, project.evidence
        fitted = refit(project.form, *votes, strategy, features=features)
        wanted = wanted_votes(fitted.score(*votes), project.ballots, policy)
    listed = wanted[:budget]
    write(listed)
    for notice in project.notices:
        note(notice)
    for name, question in fitted.report["questions"].items():
        note(_agreement(name, **question["agreement"]))
    again = " Run this again with the new votes to spend the rest." if budget and 0 < len(listed) < budget else ""
    note(f"Another label would help on {len(wanted):,} of {len(project.tasks):,} tasks. Listed {len(listed):,}.{again}")


def _agreement(question: str, raw: float | None, alpha: float | None, reason: str | None) -> str:
    if raw is None:
        return f"Agreement on {question!r} is undefined. {reason}"
    corrected = f"undefined. {reason}" if alpha is None else f"{alpha:.2f} (Krippendorff's alpha)."
    return f"Agreement on {question!r}: {raw:.0%}. Corrected for chance: {corrected}"


@click.command()
@source_options
@click.option(
    "-o", "--output", "--plot", type=PATH, default="replay.png", show_default=True, help="A .png, .svg or .pdf."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Shuffles each task's votes.")
def replay(output: Path, seed: int, **options: Any) -> None:
    """What Relabel would have spent on a finished project.

    FILE is as for `relabel aggregate`, with several votes per task. They are revealed again, one per task at first and
    then only where Relabel would have asked, until the labels are those that all votes give.
    """
    from relabel.formats.replay_plot import check_plot_name, plot_replay
    from relabel.questions.replay import Recording, replay_project

    source = Source(**options)
    source.protect_from(output)
    check_plot_name(output)
    with progress("Reading the votes") as say:
        project, features = source.read(say)
        recording = Recording(project.form, project.tasks, project.ballots, project.evidence, features, seed)
        result = replay_project(recording, lambda spent: say(f"Replaying: {spent:,} of {len(project.ballots):,} votes"))
    save(output, plot_replay(result, output))
    click.echo(result.sentence)
    for notice in [*project.notices, f"Wrote the plot to {output}."]:
        note(notice)
