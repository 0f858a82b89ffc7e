"""Relabel's own side in a large project: the cost of an annotation, memory, and a flood of webhooks.

python -m benchmarks.scale [--tasks 100000 1000000]
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import requests

from benchmarks.large_project import LargeProject, print_by_size
from benchmarks.stand_in import PROJECT
from relabel_backend.jobs import refit
from relabel_backend.store.models import Project

PACE, SECONDS, EVENTS_A_SECOND = 2.0, 30, 200
MB = 1 << 20


def flood(project: LargeProject) -> tuple[float, int]:
    """While people label. The 99th percentile in milliseconds, and how often nothing was open."""
    with ThreadPoolExecutor(1) as pool:
        labeling = pool.submit(project.label, PACE, SECONDS)
        return round(1000 * np.percentile(project.send_events(EVENTS_A_SECOND, SECONDS), 99), 1), labeling.result()[1]


def measure(project: LargeProject) -> dict[str, float]:
    start = time.monotonic()
    figures: dict[str, float] = {"connect: memory, MB": project.connect() // MB}
    figures["connect: s"] = round(time.monotonic() - start)
    project.wait_until_idle()

    before = project.processor_seconds()
    given, turned_away = project.label(PACE, SECONDS)
    figures["an annotation: processor ms"] = round(1000 * (project.processor_seconds() - before) / given, 1)
    figures["webhook p99, ms"], more = flood(project)
    project.wait_until_idle()

    before, login = project.processor_seconds(), ("relabel", project.services.credentials.secret)
    event = {"action": "START_TRAINING", "project": {"id": PROJECT}}
    requests.post(f"{project.url}/webhook", json=event, auth=login, timeout=60).raise_for_status()
    figures["webhook p99 during a refit, ms"], yet_more = flood(project)
    project.wait_until_idle()
    with project.services.store.session() as session:
        tally = session.get_one(Project, PROJECT).tally
    seconds, labels = project.processor_seconds() - before, refit.SHARE_OF_VOTES * tally.votes
    figures["a refit, and judging every task by it: processor s"] = round(seconds)
    figures["the same, shared among the labels between two refits: ms"] = round(1000 * seconds / labels, 1)
    figures["turns with no open task"] = turned_away + more + yet_more
    figures["service with its refit: peak memory, MB"] = project.peak_bytes // MB
    figures["store, MB"] = sum(path.stat().st_size for path in project.folder.glob("relabel/relabel.db*")) // MB
    return figures


if __name__ == "__main__":
    print_by_size(measure, __doc__, [100_000, 1_000_000], "tasks")
