"""Half an hour of labeling, page views and scrapes, to see whether the service's memory or files grow.

python -m benchmarks.soak [--minutes 30] [--tasks 20000]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import requests

from benchmarks.large_project import LargeProject
from benchmarks.stand_in import PROJECT

PACE, STEP_SECONDS, ROWS = 2.0, 15, 6
PAGES = ("/", "/metrics", f"/projects/{PROJECT}", f"/projects/{PROJECT}/tasks", f"/projects/{PROJECT}/annotators")


def step(project: LargeProject) -> dict[str, float]:
    given, _ = project.label(PACE, STEP_SECONDS)
    for page in PAGES:
        login = "relabel", project.services.credentials.secret
        requests.get(project.url + page, auth=login, timeout=60).raise_for_status()
    files = [path for path in (project.folder / "relabel").rglob("*") if path.is_file()]
    return {
        "labels": given,
        "memory, MB": project.service.memory_info().rss / 2**20,
        "open files": project.service.num_fds(),
        "threads": project.service.num_threads(),
        "files in the data directory": len(files),
        "store, MB": sum(path.stat().st_size for path in files) / 2**20,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--tasks", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, LargeProject(arguments.tasks, Path(folder)) as project:
        project.start()
        project.connect()
        steps = pd.DataFrame([step(project) for _ in range(arguments.minutes * 60 // STEP_SECONDS)])
        refits = (project.folder / "serve.log").read_text().count("Refitted")
    until = (steps.index * ROWS // len(steps) + 1) * arguments.minutes / ROWS
    print(steps.drop(columns="labels").groupby(until.rename("until minute")).median().round(1).to_string())
    print(f"Medians. {steps['labels'].sum():,.0f} labels and {refits} refits in all.")


if __name__ == "__main__":
    main()
