"""Time every page of the dashboard, and a reconcile, on a project of generated tickets.

python benchmarks/dashboard.py [--tasks 100000]

A stand-in plays Label Studio, which would take an hour to fill. All else is real: reconcile builds the store, the refit
job fits it, and the pages come over HTTP from the production server. Each time is the slowest of five.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import requests
from waitress.server import create_server

from relabel.simulation.annotators import Team
from relabel_backend.demo import people, processes
from relabel_backend.demo.tickets import TOPICS, tickets
from relabel_backend.jobs.reconcile import reconcile, reconcile_fully
from relabel_backend.jobs.refit import refit
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.manager import audits
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.projects import set_policy, watch_project
from relabel_backend.studio import project_settings
from relabel_backend.studio.api import MODEL_VERSION, PAGE_SIZE
from relabel_backend.studio.records import ProjectEntry, StudioProject, StudioTask, TaskPage, User
from relabel_backend.web.app import create_app

ANNOTATORS, REPEATS, PROJECT = 20, 5, 1
CREATED = datetime(2026, 1, 1, tzinfo=UTC)
PAGES = [
    "",
    "/policy",
    "/tasks",
    "/tasks?q=courier+lost",
    "/tasks?q=nothing+has+this",
    "/tasks?sort=confidence&page=1000",
    "/tasks?sort=label&descending=1",
    "/tasks?state=unsettled&sort=votes",
    "/tasks/77",
    "/annotators",
    "/expert",
    "/audit",
    "/export",
    "/export/report",
]


class StandIn:
    """Tasks with one to three votes each. It accepts every write and remembers none."""

    def __init__(self, n_tasks: int) -> None:
        rng = np.random.default_rng(0)
        self.texts, truth = tickets(n_tasks, rng)
        votes = Team.draw(ANNOTATORS, len(TOPICS), rng).vote(np.array(truth), 4, rng)
        self.votes = np.column_stack([votes.annotator, votes.label]).reshape(n_tasks, 4, 2).tolist()
        self.n_votes = rng.integers(1, 4, n_tasks).tolist()
        self.changed: list[int] = []

    def project(self, project: int) -> StudioProject:
        counts = dict.fromkeys(("task_number", "total_predictions_number"), len(self.texts))
        fields: dict[str, Any] = project_settings.ALWAYS | project_settings.BLIND | counts
        return StudioProject(
            id=project, title="Tickets", created_at=CREATED, label_config=people.labeling_config(TOPICS), **fields
        )

    def task_page(self, project: int, after: int = 0, since: float | None = None) -> TaskPage:
        rows = range(after, len(self.texts)) if since is None else self.changed
        self.changed = []
        return TaskPage(tasks=[self._task(row) for row in rows[:PAGE_SIZE]], total=len(rows))

    def vote_again(self, row: int) -> None:
        self.n_votes[row] += 1
        self.changed = [row]

    def _task(self, row: int) -> StudioTask:
        times = {"created_at": CREATED, "updated_at": CREATED}
        annotations = [
            {"id": 4 * row + n, "completed_by": who + 1, "result": people.answer(list(TOPICS)[label])} | times
            for n, (who, label) in enumerate(self.votes[row][: self.n_votes[row]])
        ]
        prediction = {"id": row + 1, "task": row + 1, "score": 0.5, "model_version": MODEL_VERSION}
        fields = {"id": row + 1, "overlap": 1, "is_labeled": True, "data": {"text": self.texts[row]}}
        return StudioTask.model_validate(fields | times | {"annotations": annotations, "predictions": [prediction]})

    def projects(self) -> list[ProjectEntry]:
        return [ProjectEntry(id=PROJECT)]

    def users(self) -> list[User]:
        return [User(id=n + 1, email=f"simulated-{n + 1}@example.com") for n in range(ANNOTATORS)]

    def set_score(self, *_: object) -> None: ...

    def set_overlap(self, *_: object, **__: object) -> None: ...


def timed(name: str, action: Callable[[], object], repeats: int = 1) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    print(f"{1000 * max(seconds):>10,.0f} ms  {name}", flush=True)


def measure(n_tasks: int, folder: Path) -> None:
    services, studio = Services(Settings.of({"RELABEL_DATA_DIR": str(folder)})), StandIn(n_tasks)
    vars(services)["studio"] = studio
    with services.store.session() as session:
        policy = {"budget": 4 * n_tasks, "target": 0.99, "max_labels": 3, "cost_per_label": 0.1}
        set_policy(session, watch_project(session, PROJECT), policy, "benchmark", time.time())
    timed("first reading", lambda: reconcile_fully(services, PROJECT))
    timed("refit", lambda: refit(services.store, PROJECT))
    timed("judging every task by the new fit", lambda: reconcile_fully(services, PROJECT))
    rows = iter(range(n_tasks))
    timed("reconcile after one vote", lambda: (studio.vote_again(next(rows)), reconcile(services, PROJECT)), REPEATS)

    port = processes.free_port()
    idle: Any = None
    server = create_server(create_app(services, Scheduler(services, idle)), host="127.0.0.1", port=port)
    threading.Thread(target=server.run, daemon=True).start()

    def time_page(path: str) -> None:
        url, login = f"http://127.0.0.1:{port}{path}", ("relabel", services.credentials.secret)
        timed(path, lambda: requests.get(url, auth=login, timeout=600).raise_for_status(), REPEATS)

    for path in ("/", *(f"/projects/{PROJECT}{page}" for page in PAGES), f"/api/projects/{PROJECT}"):
        time_page(path)
    timed("drawing an audit of 100", lambda: audits.draw(services, PROJECT, 100))
    time_page(f"/projects/{PROJECT}/audit/1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the store")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.tasks, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
