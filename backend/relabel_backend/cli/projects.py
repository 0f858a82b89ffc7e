"""Commands about one Label Studio project."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import click

from relabel.errors import RelabelError
from relabel_backend.cli.common import (
    format_option,
    load_services,
    method_option,
    note,
    output_option,
    plain,
    progress,
    project_argument,
    save,
)

Command = TypeVar("Command", bound=Callable[..., None])
SOURCE = "command line"


def policy_options(command: Command) -> Command:
    """The policy checks the values. An option that is left out keeps its value."""
    options = [
        click.option("--budget", type=int, help="Labels for the whole project, earlier ones included."),
        click.option("--target", metavar="SHARE", help="Stop at this estimated accuracy, such as 0.98, or: none."),
        click.option("--min-labels", type=int, help="Per task. At first 1."),
        click.option("--max-labels", type=int, help="Per task. At first 7."),
        click.option("--strategy", help="auto, or the paper's grr, entropy, lu, nlu, mu, mucv, lmu, nlmu."),
        click.option("--goal", type=click.Choice(["labels", "model"]), help="The best labels, or the best classifier."),
        click.option("--cost-ratio", type=float, help="With --goal model: what a new task costs, in labels."),
        click.option("--pause/--resume", "paused", default=None, help="Stop or resume repeats."),
        click.option(
            "--ground-truth-is-gold/--ground-truth-is-a-vote",
            default=None,
            help="Whether annotations flagged as ground truth are known to be right. At first they are votes.",
        ),
        click.option(
            "--use-predictions/--ignore-predictions",
            default=None,
            help="Whether other models' predictions are evidence. At first they are ignored.",
        ),
        click.option("--routing/--no-routing", default=None, help="A tab per annotator, with tasks that suit them."),
        click.option("--cost-per-label", type=float, help="To show labels as money in the dashboard."),
        click.option("--currency", help="Its sign or code. At first $."),
        click.option("--prelabels", type=click.Choice(["hide", "keep"]), help="Another model's pre-labels, if any."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _changes(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    return given | {"target": None} if given.get("target", "").lower() == "none" else given


@click.command()
@project_argument
@click.option("--backend-url", metavar="URL", help="Relabel as Label Studio sees it. Default: RELABEL_PUBLIC_URL.")
@policy_options
def connect(project_id: int, backend_url: str | None, **options: Any) -> None:
    """Set a project up, and start asking for repeats."""
    from relabel_backend.cli.text import describe_budget, describe_policy
    from relabel_backend.manager import connection
    from relabel_backend.manager.status import project_status
    from relabel_backend.settings import base_url

    services = load_services()
    url = base_url(backend_url or services.settings.public_url)
    with progress("Checking the set-up") as say:
        changed = connection.connect(services, project_id, url, _changes(options), SOURCE, say)
    status = project_status(services, project_id)
    lines = [f"Connected project {project_id}, {status.title!r}, to Relabel at {url}."]
    if changed:
        lines.append(f"These project settings changed. `relabel disconnect {project_id}` restores them.")
        lines += [f"  {change.setting}: {change.before!r} -> {change.after!r}" for change in changed]
    lines += [describe_policy(status), describe_budget(status), *status.notices]
    click.echo(plain("\n".join([*lines, 'Annotators press "Label All Tasks" as before.'])))
    in_browser = re.sub(r"//[\w.-]+\.internal\b", "//localhost", url)  # Only containers know such a name.
    click.echo(f"The dashboard is at {in_browser}/projects/{project_id}. {services.credentials.whereabouts}")


@click.command()
@project_argument
def disconnect(project_id: int) -> None:
    """Close what was reopened and restore the project's settings."""
    from relabel_backend.manager import connection

    with progress("Restoring the project"):
        connection.disconnect(load_services(), project_id)
    click.echo(f"Project {project_id} is disconnected. Its annotations are untouched, and it can still be exported.")


@click.command()
@project_argument
@policy_options
def policy(project_id: int, **options: Any) -> None:
    """Show or change the budget, the target and the limits."""
    from relabel_backend.cli.text import describe_budget, describe_policy
    from relabel_backend.jobs.reconcile import reconcile_fully
    from relabel_backend.manager.connection import change_policy
    from relabel_backend.manager.status import project_status

    services = load_services()
    if changes := _changes(options):
        change_policy(services, project_id, changes, SOURCE)
        try:
            with progress("Applying the policy"):
                reconcile_fully(services, project_id)
        except RelabelError as error:
            raise RelabelError(f"The policy is saved, but not applied yet. {error}") from None
    status = project_status(services, project_id)
    click.echo(plain("\n".join([describe_policy(status), describe_budget(status), *status.notices])))


@click.command()
@project_argument
@click.option("--json", "as_json", is_flag=True, help="For programs.")
def status(project_id: int, as_json: bool) -> None:
    """Show what is spent, how good the labels are, and what needs attention."""
    from relabel_backend.cli.text import describe_status
    from relabel_backend.manager.status import project_status

    status = project_status(load_services(), project_id)
    click.echo(json.dumps(asdict(status), indent=2) if as_json else plain(describe_status(status)))


@click.command()
@project_argument
@output_option
@format_option
@method_option
@click.option(
    "--classifier", type=click.Path(path_type=Path), help="Also train a scikit-learn model, and pickle it here."
)
@click.option("--stored", is_flag=True, help="Use the stored votes, without reading Label Studio first.")
def export(
    project_id: int, output: Path | None, kind: str | None, method: str, classifier: Path | None, stored: bool
) -> None:
    """Write one label per task, with its confidence."""
    import pickle

    from relabel.formats.writers import WRITERS, find_format
    from relabel_backend.manager import export as exporting
    from relabel_backend.manager.status import left_out_notices, project_status
    from relabel_backend.wording import count, percent

    services, writer = load_services(), WRITERS[find_format(output, kind)]
    with progress("Reading Label Studio") as say:
        if not stored:
            exporting.refresh(services, project_id)
        say("Weighing the votes")
        labels = exporting.export(services, project_id, method, writer)
        model = exporting.classifier(services, project_id) if classifier else None
    save(output, writer.encode(labels.table))
    if classifier:
        save(classifier, pickle.dumps(model))
    status = project_status(services, project_id)
    for notice in left_out_notices(status.left_out):
        note(notice)
    if output:
        accuracy = status.estimated_accuracy if status.is_corrected else labels.estimated_accuracy
        estimate = f" Estimated accuracy: {percent(accuracy)}." if status.labeled and method == "auto" else ""
        note(f"Wrote {count(status.tasks, 'task')} to {output}, {status.labeled:,} of them with a label.{estimate}")
