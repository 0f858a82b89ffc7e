"""The demo, from start to Ctrl-C."""

import signal
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from relabel.simulation.annotators import Team
from relabel_backend.demo import people, processes
from relabel_backend.demo.campaign import take_turns, wrong_at_overlap
from relabel_backend.demo.tickets import TOPICS, tickets
from relabel_backend.manager import connection
from relabel_backend.manager.export import export, refresh
from relabel_backend.manager.status import project_status
from relabel_backend.services import Services
from relabel_backend.settings import Settings

ANNOTATORS = 6
PACE = 3.0  # labels a second
TASKS_FOR_YOU = 20
COST_PER_LABEL = 0.1
OVERLAPS = (1, 3, 5)
SOURCE = "demo"


def run_demo(program: str, n_tasks: int, then_exit: bool) -> None:
    console, account, rng = Console(highlight=False), processes.Account(), np.random.default_rng(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(1))
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relabel-demo-")))
        with console.status("Starting Label Studio. This takes up to a minute and a half."):
            url = stack.enter_context(processes.label_studio(program, folder / "studio", account))
        with console.status("Starting Relabel"):
            env = processes.relabel_environment(url, account.token, folder / "relabel")
            stack.enter_context(processes.relabel_service(env, folder / "relabel.log"))
            services = Services(Settings.of(env))
            config = people.labeling_config(TOPICS)
            project = people.create_project(services.studio.client, "Support tickets", config)
            truth = _import_tickets(services, project, n_tasks, rng)
            connection.connect(
                services, project, services.settings.public_url, {"cost_per_label": COST_PER_LABEL}, SOURCE
            )

        team = Team.draw(ANNOTATORS, len(TOPICS), rng)
        _label(console, services, project, team, truth, account.password, rng)
        console.print(_comparison(services, project, team, truth, rng))
        if then_exit:
            return
        _import_tickets(services, project, TASKS_FOR_YOU, rng)
        budget = project_status(services, project).spent + 2 * TASKS_FOR_YOU
        connection.change_policy(services, project, {"budget": budget}, SOURCE)
        console.print(
            f"\nSee the project in the dashboard.\n"
            f"  Dashboard     {services.settings.public_url}/projects/{project}\n"
            f"  Secret        {services.credentials.secret}\n"
            f'\nYour turn: {TASKS_FOR_YOU} new tickets are waiting. Sign in and press "Label All Tasks".\n'
            f"  Label Studio  {url}/projects/{project}\n"
            f"  Email         {account.email}\n"
            f"  Password      {account.password}\n\n"
            "Ctrl-C stops everything and removes the demo's data.",
            markup=False,
            soft_wrap=True,
        )
        threading.Event().wait()


def _import_tickets(services: Services, project: int, count: int, rng: np.random.Generator) -> dict[int, int]:
    texts, truth = tickets(count, rng)
    ids = people.import_tasks(services.studio.client, project, ({"data": {"text": text}} for text in texts))
    return dict(zip(ids, truth, strict=True))


def _label(
    console: Console,
    services: Services,
    project: int,
    team: Team,
    truth: Mapping[int, int],
    password: str,
    rng: np.random.Generator,
) -> None:
    url, budget = services.studio.client.url, project_status(services, project).budget
    console.print(
        f"{ANNOTATORS} simulated annotators, right {team.skill.min():.0%} to {team.skill.max():.0%} of the time, "
        f"label {len(truth)} made-up tickets. The budget is {budget} labels."
    )
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        bar = progress.add_task("Labels spent", total=budget)
        crew = [people.SimulatedAnnotator(url, f"simulated-{n + 1}@example.com", password) for n in range(ANNOTATORS)]
        take_turns(
            crew,
            team,
            project,
            truth,
            list(TOPICS),
            PACE,
            rng,
            lambda turn: progress.advance(bar, bool(turn.submitted)),
        )


def _comparison(
    services: Services, project: int, team: Team, truth: Mapping[int, int], rng: np.random.Generator
) -> Table:
    refresh(services, project)
    labels, classes = export(services, project).table.set_index("task")["label"], list(TOPICS)
    wrong = sum(labels[task] != classes[topic] for task, topic in truth.items())
    table = Table(caption="Fixed overlap: majority vote, the same simulated team, mean of many runs.")
    table.add_column("Method")
    for heading in ("Labels spent", "Labels wrong"):
        table.add_column(heading, justify="right")
    for overlap in OVERLAPS:
        theirs = wrong_at_overlap(team, np.array(list(truth.values())), overlap, rng)
        table.add_row(
            f"Fixed overlap {overlap}", str(overlap * len(truth)), f"{theirs:.0f} ({theirs / len(truth):.1%})"
        )
    spent = project_status(services, project).spent
    table.add_row("Relabel, on the server", str(spent), f"{wrong} ({wrong / len(truth):.1%})", style="bold")
    return table
