"""Commands that run or examine the service."""

import logging
import sys

import click

from relabel_backend.cli.common import load_services, plain


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=9090, show_default=True, type=click.IntRange(1, 65535))
def serve(host: str, port: int) -> None:
    """Run the service beside Label Studio."""
    from relabel_backend.web.server import serve

    _log_to_stderr()
    serve(load_services(), host, port)


@click.command()
def worker() -> None:
    """Run refits from the queue at RELABEL_REDIS_URL."""
    from relabel_backend.jobs.queue import work
    from relabel_backend.settings import Settings

    _log_to_stderr()
    work(Settings.load())


@click.command()
@click.argument("project_id", type=click.IntRange(1, 2**31 - 1), required=False, metavar="[PROJECT_ID]")
def doctor(project_id: int | None) -> None:
    """Say what is wrong with the set-up, and how to fix it."""
    from relabel_backend.manager.doctor import examine

    healthy = True
    for finding in examine(load_services(), project_id):
        click.echo(plain(f"{'ok     ' if finding.ok else 'PROBLEM'} {finding.subject}: {finding.text}"))
        healthy &= finding.ok
    sys.exit(0 if healthy else 1)


@click.command()
def password() -> None:
    """Print the password for adding Relabel on Label Studio's Model page."""
    click.echo(load_services().credentials.backend_password)


@click.command()
@click.option("--label-studio", default="label-studio", show_default=True, help="The program that starts it.")
@click.option("--tasks", default=200, show_default=True, type=click.IntRange(20, 2000))
@click.option("--exit", "then_exit", is_flag=True, help="Stop after the table instead of waiting for Ctrl-C.")
def demo(label_studio: str, tasks: int, then_exit: bool) -> None:
    """Watch simulated annotators label a real project."""
    from relabel_backend.demo.show import run_demo

    run_demo(label_studio, tasks, then_exit)


def _log_to_stderr() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # Retries and a busy thread pool are routine. What comes of them is logged once, by the scheduler.
    for name in ("alembic", "urllib3", "waitress.queue"):
        logging.getLogger(name).setLevel(logging.ERROR)
