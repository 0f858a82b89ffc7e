"""What Relabel costs annotators on a real Label Studio on PostgreSQL, and the highest pace that it holds.

python -m benchmarks.load [--tasks 20000] [--paces 2 4 6 8] [--seconds 60] [--new]

Each task starts with one label, so that every further one is a repeat, which is the most work for Relabel. Each
annotator submits, takes the next task at once, and holds it. A twin of the project has a fixed overlap and no Relabel.
The team moves between the two every 20 s, so that a machine whose speed drifts treats both alike.
"""

import argparse
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from sqlalchemy import select, true

from relabel.simulation.annotators import Team
from relabel_backend.demo import people, processes
from relabel_backend.demo.tickets import TOPICS, tickets
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store import locks
from relabel_backend.store.models import Annotation, Project, Task
from tests import servers

ANNOTATORS, IMPORT_AT_ONCE, CLASSES = 20, 2000, list(TOPICS)
SPELL_SECONDS = 20


class Crew:
    def __init__(self, url: str, password: str) -> None:
        self.rng = np.random.default_rng(0)
        self.team = Team.draw(ANNOTATORS, len(CLASSES), self.rng)
        self.people = [
            people.SimulatedAnnotator(url, f"simulated-{n}@example.com", password) for n in range(ANNOTATORS)
        ]
        self.truth: dict[int, int] = {}
        self.held: dict[tuple[int, int], int | None] = {}  # by project and annotator

    def fill(self, services: Services, n_tasks: int, is_new: bool) -> int:
        client, (texts, truth) = services.studio.client, tickets(n_tasks, self.rng)
        project = people.create_project(client, "Tickets", people.labeling_config(CLASSES), maximum_annotations=3)
        votes = self.team.vote(np.array(truth), 1, self.rng)
        first = [
            {"result": people.answer(CLASSES[label]), "completed_by": self.people[who].id, "ground_truth": False}
            for who, label in zip(votes.annotator, votes.label, strict=True)
        ]
        tasks = [
            {"data": {"text": text}, "annotations": [] if is_new else [vote]}
            for text, vote in zip(texts, first, strict=True)
        ]
        parts = (tasks[start : start + IMPORT_AT_ONCE] for start in range(0, n_tasks, IMPORT_AT_ONCE))
        ids = [task for part in parts for task in people.import_tasks(client, project, part)]
        self.truth |= dict(zip(ids, truth, strict=True))
        return project

    def take(self, project: int, code: int) -> bool:
        self.held[project, code] = task = (self.people[code].next_task(project) or {}).get("id")
        return task is not None

    def work(self, project: int, pace: float, seconds: float, submitted: dict[int, float]) -> dict[str, float]:
        """Notes in `submitted` when each annotation was acknowledged."""
        start, turns = time.time(), []

        def take_turns(code: int) -> None:
            person = self.people[code]
            for due in np.arange(code / pace, seconds, ANNOTATORS / pace):
                time.sleep(max(start + due - time.time(), 0))
                began = between = time.time()
                if task := self.held[project, code]:
                    label = self.team.answer(np.array([code]), np.array([self.truth[task]]), self.rng)[0]
                    annotation = person.submit(task, CLASSES[label])
                    submitted[annotation] = between = time.time()
                is_served = self.take(project, code)
                turns.append((between - began if task else np.nan, time.time() - between, not is_served))

        with ThreadPoolExecutor(ANNOTATORS) as pool:
            list(pool.map(take_turns, range(ANNOTATORS)))
        submit, take, turned_away = np.array(turns).T
        return {
            "labels a second": np.isfinite(submit).sum() / max(time.time() - start, seconds),
            "submit, mean ms": 1000 * np.nanmean(submit),
            "next task, mean ms": 1000 * take.mean(),
            "no more tasks": turned_away.sum(),
        }


def watch_queue(services: Services, project: int, submitted: dict[int, float], done: threading.Event) -> list[float]:
    """For each annotation, the seconds until a reconcile has read it and ended, with no task left to open or close."""
    read_at: dict[int, float] = {}
    delays: dict[int, float] = {}
    while not done.wait(0.2) or len(delays) < len(submitted):
        with services.store.session() as session:
            unread = Annotation.project_id == project, Annotation.id.in_(list(submitted.keys() - read_at.keys()))
            arrived = session.scalars(select(Annotation.id).where(*unread)).all()
            began_at, reconciled_at = session.execute(select(Project.read_at, Project.reconciled_at)).one()
            read_at |= dict.fromkeys(arrived, began_at)
            differing = session.scalars(select(Task).where(Task.project_id == project, Task.differs == true()))
            if all(task.overlap_to_write is None for task in differing):
                ended = [annotation for annotation, at in read_at.items() if reconciled_at > at]
                delays = {annotation: time.time() - submitted[annotation] for annotation in ended} | delays
    return list(delays.values())


def measure(stack: ExitStack, folder: Path, arguments: argparse.Namespace) -> None:
    account, postgres = processes.Account(), stack.enter_context(servers.PostgresServer())
    theirs = urlsplit(postgres.new_database())
    parts = {"USER": theirs.username, "PASSWORD": theirs.password, "HOST": theirs.hostname, "PORT": theirs.port}
    database = {f"POSTGRE_{name}": str(value) for name, value in (parts | {"NAME": theirs.path[1:]}).items()}
    studio = servers.StudioServer(arguments.label_studio, folder / "studio", account, DJANGO_DB="default", **database)
    url = stack.enter_context(studio).url
    env = processes.relabel_environment(url, account.token, folder / "relabel")
    env["RELABEL_DATABASE_URL"] = postgres.new_database()
    services, crew = Services(Settings.of(env)), Crew(url, account.password)
    project, twin = (crew.fill(services, arguments.tasks, arguments.new) for _ in range(2))
    postgres.execute("ANALYZE", theirs.path[1:])  # As autovacuum would within a minute.
    stack.enter_context(processes.relabel_service(env, folder / "serve.log"))
    run_timed("connect", project, env)
    postgres.execute("ANALYZE", theirs.path[1:])
    for pair in product((project, twin), range(ANNOTATORS)):
        crew.take(*pair)

    results = compare(services, crew, project, twin, arguments)
    for pace in arguments.paces:
        submitted, done = {}, threading.Event()
        with ThreadPoolExecutor(1) as pool:
            delays = pool.submit(watch_queue, services, project, submitted, done)
            try:
                figures = crew.work(project, pace, arguments.seconds, submitted)
            finally:
                done.set()
        results[f"{pace:g} a second"] = figures | {"queue changed, p95 s": np.percentile(delays.result(), 95)}
    print(pd.DataFrame(results).round(1).to_string(), flush=True)
    run_timed("disconnect", project, env)


def compare(services: Services, crew: Crew, project: int, twin: int, arguments: argparse.Namespace) -> dict[str, Any]:
    """While its lock is held, Relabel makes no call. What a new project costs then is Label Studio's own doing."""
    spells = {"without Relabel": (twin, locks.reconcile(project)), "with it": (project, None)}
    spells |= {"its settings alone": (project, locks.reconcile(project))} if arguments.new else {}
    figures = defaultdict(list)
    for _, (name, (where, lock)) in product(range(2 * arguments.seconds // SPELL_SECONDS), spells.items()):
        with services.store.session(lock=lock):
            figures[name].append(crew.work(where, arguments.paces[0], SPELL_SECONDS, {}))
        reconcile_fully(services, project)
    return {name: pd.DataFrame(rows).mean() for name, rows in figures.items()}


def run_timed(command: str, project: int, env: dict[str, str]) -> None:
    start = time.monotonic()
    subprocess.run(processes.relabel_command(command, project), env=processes.own_environment() | env, check=True)
    print(f"{command} took {time.monotonic() - start:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=20_000)
    parser.add_argument("--paces", type=float, nargs="+", default=[2, 3, 4, 6])
    parser.add_argument("--new", action="store_true", help="start with no labels")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--label-studio", default=".venv-studio/bin/label-studio")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        measure(stack, Path(folder), parser.parse_args())


if __name__ == "__main__":
    main()
