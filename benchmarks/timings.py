"""Every command, route and public function, on a small and a large project of generated tickets.

python -m benchmarks.timings [--tasks 1000 100000]

Commands include their start-up, and routes are called over HTTP on `relabel serve`. Label Studio is the stand-in, so
these are Relabel's own times. A page's time is the slowest of five; all others are taken once.
"""

import re
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import requests

import relabel
from benchmarks.large_project import LargeProject, print_by_size
from benchmarks.stand_in import CLASSES, PROJECT, Tasks
from relabel_backend.demo.people import labeling_config

REPEATS = 5
PAGE, API = f"/projects/{PROJECT}", f"/api/projects/{PROJECT}"
TABS = (
    "",
    "/connect",
    "/policy",
    "/tasks",
    "/tasks/77",
    "/annotators",
    "/expert",
    "/audit",
    "/export",
    "/export/report",
)
SEARCHES = ("q=courier+lost", "q=nothing+has+this", "sort=label&descending=1", "state=unsettled&sort=votes&page=9")
DATA = ("", "/policy", "/tasks", "/tasks/77", "/annotators", "/expert", "/audits", "/report")


class Timer:
    def __init__(self, project: LargeProject) -> None:
        self.project, self.milliseconds = project, {}
        self.browser = requests.Session()
        self.browser.auth = "relabel", project.services.credentials.secret

    def time(self, name: str, action: Callable[[], Any], repeats: int = 1) -> Any:
        for _ in range(repeats):
            start = time.perf_counter()
            result = action()
            self.milliseconds[name] = max(self.milliseconds.get(name, 0), round(1000 * (time.perf_counter() - start)))
        return result

    def command(self, line: str) -> None:
        words = [self.project.folder / word if re.search(r"\.[a-z]", word) else word for word in line.split()]
        self.time(f"relabel {line}", lambda: self.project.run(*words))

    def route(self, method: str, path: str, repeats: int = 1, **body: Any) -> requests.Response:
        url = self.project.url + path
        reply = self.time(
            f"{method} {path}", lambda: self.browser.request(method, url, allow_redirects=False, **body), repeats
        )
        reply.raise_for_status()
        return reply

    def form(self, path: str, **fields: object) -> None:
        token = re.findall(r'name="token" value="([^"]+)"', self.browser.get(f"{self.project.url}/sign-in").text)[0]
        self.route("POST", path, data=fields | {"token": token})


def time_functions_and_files(timer: Timer) -> None:
    tasks = Tasks(timer.project.n_tasks)
    task, turn = np.nonzero(np.arange(tasks.votes.shape[1]) <= tasks.n_votes[:, None])
    who, label = tasks.votes[task, turn].T
    votes = pd.DataFrame({"task": task, "worker": who, "label": np.array(CLASSES)[label]})
    features = pd.DataFrame({"text": tasks.texts})
    relabel.aggregate(votes.head(100), features.head(100))  # Loads the modules.

    timer.time("aggregate(votes)", lambda: relabel.aggregate(votes))
    result = timer.time("aggregate(votes, features)", lambda: relabel.aggregate(votes, features))
    timer.time("prioritize", lambda: relabel.prioritize(result))
    audit = timer.time("draw_audit", lambda: relabel.draw_audit(result, 100))
    timer.time("certify", lambda: audit.certify(result.labels[audit.tasks]))
    timer.time("train_classifier", lambda: relabel.train_classifier(result))

    votes.to_csv(timer.project.folder / "votes.csv", index=False)
    for line in (
        "--help",
        "aggregate votes.csv -o out.csv",
        "next votes.csv -o out.csv",
        "replay votes.csv -o out.png",
    ):
        timer.command(line)


def time_reading_routes(timer: Timer) -> None:
    paths = ["/health", "/ready", "/metrics", "/versions", "/sign-in", "/static/relabel.css", "/", "/api/projects"]
    paths += [PAGE + tab for tab in TABS] + [f"{PAGE}/tasks?{search}" for search in SEARCHES] + [API + d for d in DATA]
    for path in paths:
        timer.route("GET", path, REPEATS)
    project = {"project": f"{PROJECT}.1"}
    timer.route("POST", "/setup", json=project | {"schema": labeling_config(CLASSES)})
    timer.route("POST", "/predict", json=project | {"tasks": [{"id": n + 1} for n in range(1000)]})
    timer.route("POST", "/webhook", json=project | {"action": "ANNOTATION_CREATED"})
    timer.route("POST", f"{API}/forecast", json={"target": 0.99})
    timer.route("GET", f"{API}/export?stored=1")
    timer.route("GET", f"{PAGE}/export/labels")


def time_audits(timer: Timer) -> None:
    answer = {"label": CLASSES[0]}
    timer.route("POST", f"{API}/audits", json={"n": 100})
    timer.route("GET", f"{API}/audits/open", REPEATS)
    timer.route("GET", f"{PAGE}/audit/1", REPEATS)
    timer.form(f"{PAGE}/audit/1", **{"answer:label": CLASSES[0]})
    timer.route("PUT", f"{API}/audits/open/2", json=answer)
    timer.command("audit sheet 1 -o sheet.csv")
    timer.route("POST", f"{API}/audits/open/abandon")
    timer.route("GET", f"{API}/audits/1/labels")
    timer.form(f"{PAGE}/audit", n=100)
    timer.form(f"{PAGE}/audit/close", abandon="")
    for line in ("audit draw 1 -n 100", "audit abandon 1", "audit list 1"):
        timer.command(line)
    timer.browser.post(f"{timer.project.url}{API}/audits", json={"n": 100})
    for position in range(1, 101):
        timer.browser.put(f"{timer.project.url}{API}/audits/open/{position}", json=answer)
    timer.route("POST", f"{API}/audits/open/certify")


def time_changes(timer: Timer) -> None:
    timer.route("PUT", f"{API}/tasks/77/ruling", json={"label": CLASSES[0]})
    timer.route("DELETE", f"{API}/tasks/77/ruling")
    timer.form(f"{PAGE}/tasks/77", **{"answer:label": CLASSES[0]})
    timer.form(f"{PAGE}/expert", task=77, undo="")
    timer.route("PATCH", f"{API}/policy", json={"budget": 5 * timer.project.n_tasks})
    timer.form(f"{PAGE}/policy", budget=4 * timer.project.n_tasks, save="")
    timer.command("policy 1 --pause")
    timer.route("PATCH", f"{API}/annotators/1", json={"excluded": True})
    timer.form(f"{PAGE}/annotators/1")
    timer.form("/sign-in", secret=timer.project.services.credentials.secret)
    timer.form("/sign-out")


def measure(project: LargeProject) -> dict[str, int]:
    timer = Timer(project)
    time_functions_and_files(timer)
    timer.time("relabel connect 1", project.connect)
    project.wait_until_idle()
    time_reading_routes(timer)
    for line in ("status 1", "export 1 -o out.csv", "export 1 --stored -o out.csv", "report 1 -o out.html"):
        timer.command(line)
    for line in ("doctor", "password", "backup backup.db"):
        timer.command(line)
    timer.time("relabel ready", lambda: project.run("ready", "--port", project.url.rpartition(":")[2]))
    time_audits(timer)
    time_changes(timer)
    timer.command("disconnect 1")
    project.env["RELABEL_DATA_DIR"] = str(project.folder / "restored")
    timer.command("restore backup.db")
    return timer.milliseconds


if __name__ == "__main__":
    print_by_size(measure, __doc__, [1000, 100_000], "tasks, ms")
