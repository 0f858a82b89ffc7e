"""Commands that prove a project's quality."""

from pathlib import Path

import click

from relabel_backend.cli.common import load_services, note, progress, project_argument, save


@click.group()
def audit() -> None:
    """Prove the labels' accuracy with a blind random sample."""


@audit.command("list")
@project_argument
def list_audits(project_id: int) -> None:
    """Show every draw, and how many tasks a margin needs."""
    from relabel_backend.cli.text import describe_audit
    from relabel_backend.manager import audits

    services = load_services()
    for record in audits.list_audits(services, project_id):
        click.echo(describe_audit(record))
    for margin, n in audits.sample_sizes(services, project_id).items():
        click.echo(f"A margin of {100 * margin:g} points needs about {n:,} tasks.")


@audit.command()
@project_argument
@click.option("-n", "--tasks", type=click.IntRange(1), help="How many to draw.")
@click.option("--margin", default=0.05, show_default=True, help="Or: how far below the result the proof may lie.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Also write the expert's sheet to this CSV file.")
@click.pass_context
def draw(context: click.Context, project_id: int, tasks: int | None, margin: float, output: Path | None) -> None:
    """Freeze the labels and draw a sample."""
    from relabel_backend.cli.text import describe_audit
    from relabel_backend.jobs.reconcile import reconcile_fully
    from relabel_backend.jobs.refit import refit
    from relabel_backend.manager import audits
    from relabel_backend.manager.export import refresh

    services = load_services()
    with progress("Bringing the labels up to date"):
        refresh(services, project_id)
        refit(services.store, project_id)
        reconcile_fully(services, project_id)
    n = tasks or audits.sample_sizes(services, project_id, (margin,)).get(margin, 1)
    click.echo(describe_audit(audits.draw(services, project_id, n)))
    click.echo(f"Answer it in the dashboard, or fill in `relabel audit sheet {project_id} -o FILE`.")
    if output:
        context.invoke(sheet, project_id=project_id, output=output)


@audit.command()
@project_argument
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A CSV file. Without it, the sheet is printed.")
def sheet(project_id: int, output: Path | None) -> None:
    """Write the open audit's tasks for an expert, without labels."""
    from relabel_backend.manager import audits
    from relabel_backend.manager.audit_sheet import write_sheet

    save(output, write_sheet(audits.items(load_services(), project_id)))
    note(f"Fill in the answer columns, then run `relabel audit certify {project_id} FILE`.")


@audit.command()
@project_argument
@click.argument("file", type=click.Path(path_type=Path), required=False)
def certify(project_id: int, file: Path | None) -> None:
    """Issue the certificate, from the dashboard's answers and those in FILE."""
    from relabel_backend.cli.text import describe_audit
    from relabel_backend.manager import audits
    from relabel_backend.manager.audit_sheet import read_sheet

    services = load_services()
    if file:
        audits.answer(services, project_id, read_sheet(file, audits.items(services, project_id)))
    click.echo(describe_audit(audits.certify(services, project_id)))


@audit.command()
@project_argument
def abandon(project_id: int) -> None:
    """Give the open audit up. It stays on record."""
    from relabel_backend.cli.text import describe_audit
    from relabel_backend.manager import audits

    click.echo(describe_audit(audits.abandon(load_services(), project_id)))


@click.command()
@project_argument
@click.option("-o", "--output", type=click.Path(path_type=Path), help="An .html file. Without it, the page is printed.")
@click.option("--name-annotators", is_flag=True, help="Add a table of the annotators and their accuracy.")
def report(project_id: int, output: Path | None, name_annotators: bool) -> None:
    """Write one self-contained HTML page for a customer."""
    from relabel_backend.manager.report import report

    save(output, report(load_services(), project_id, name_annotators).encode())
    if output:
        note(f"Wrote the report to {output}.")
