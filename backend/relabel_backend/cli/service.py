"""Commands that run or examine the service."""

import sys
from pathlib import Path

import click

from relabel_backend.cli.common import PROJECT_ID, load_services, plain, progress


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=9090, show_default=True, type=click.IntRange(1, 65535))
def serve(host: str, port: int) -> None:
    """Run the service beside Label Studio."""
    from relabel_backend.logs import start_logging
    from relabel_backend.web.server import serve

    services = load_services()
    start_logging(services.settings)
    serve(services, host, port)


@click.command()
def worker() -> None:
    """Run refits from the queue at RELABEL_REDIS_URL."""
    from relabel_backend.jobs.queue import work
    from relabel_backend.logs import start_logging
    from relabel_backend.settings import Settings

    settings = Settings.load()
    start_logging(settings)
    work(settings)


@click.command()
@click.option("--port", default=9090, show_default=True, type=click.IntRange(1, 65535))
@click.option("--worker", is_flag=True, help="Look for a worker instead.")
def ready(port: int, worker: bool) -> None:
    """Exit with 0 if the service on this machine is ready, as a container's health check."""
    from relabel_backend import readiness
    from relabel_backend.settings import Settings

    settings = Settings.load()
    click.echo(readiness.check_worker(settings) if worker else readiness.check_service(settings, port))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the whole store to a file, also while the service runs."""
    from relabel_backend.store.backup import back_up

    with progress("Copying the store"):
        back_up(load_services().store, file)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty store, on SQLite or PostgreSQL, from a backup."""
    from relabel_backend.store.backup import restore

    with progress("Filling the store"):
        restore(load_services().store, file)


@click.command()
@click.argument("project_id", type=PROJECT_ID, required=False, metavar="[PROJECT_ID]")
def doctor(project_id: int | None) -> None:
    """Say what is wrong with the set-up, and how to fix it."""
    from relabel_backend.manager.doctor import examine

    healthy = True
    for finding in examine(load_services(), project_id):
        click.echo(plain(f"{'ok     ' if finding.ok else 'PROBLEM'} {finding.subject}: {finding.text}"))
        healthy &= finding.ok
    sys.exit(0 if healthy else 1)


@click.command()
@click.option("--monitor", is_flag=True, help="Print the one for /metrics and /ready instead.")
def password(monitor: bool) -> None:
    """Print the password for adding Relabel on Label Studio's Model page."""
    credentials = load_services().credentials
    click.echo(credentials.monitor_password if monitor else credentials.backend_password)


@click.command()
@click.option("--label-studio", default="label-studio", show_default=True, help="The program that starts it.")
@click.option("--tasks", default=200, show_default=True, type=click.IntRange(20, 2000))
@click.option("--exit", "then_exit", is_flag=True, help="Stop after the table instead of waiting for Ctrl-C.")
def demo(label_studio: str, tasks: int, then_exit: bool) -> None:
    """Watch simulated annotators label a real project."""
    from relabel_backend.demo.show import run_demo

    run_demo(label_studio, tasks, then_exit)
