"""`relabel serve` as a process, beside the stand-in for Label Studio."""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import psutil
import requests
from sqlalchemy import select

from benchmarks.stand_in import PROJECT
from relabel_backend.credentials import PROJECT_HEADER, WEBHOOK_HEADER
from relabel_backend.demo import processes
from relabel_backend.jobs.refit import refit_is_due
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.models import Project, Staleness, Task
from tests.servers import eventually

HOURS = 3 * 3600


class LargeProject(ExitStack):
    def __init__(self, n_tasks: int, folder: Path) -> None:
        super().__init__()
        self.n_tasks, self.folder, self._port = n_tasks, folder, processes.free_port()
        self.studio_url = f"http://127.0.0.1:{self._port}"
        self.env = processes.relabel_environment(self.studio_url, "0" * 40, folder / "relabel")
        self.url = self.env["RELABEL_PUBLIC_URL"]
        self.services = Services(Settings.of(self.env))
        self.peak_bytes = 0  # of the service with its children

    def start(self) -> None:
        command = [sys.executable, "-m", "benchmarks.stand_in", str(self.n_tasks), str(self._port)]
        self.enter_context(processes.running(command, {}, self.folder / "stand-in.log", f"{self.studio_url}/health"))
        started = self.enter_context(processes.relabel_service(self.env, self.folder / "serve.log"))
        self.service, done = psutil.Process(started.pid), threading.Event()
        threading.Thread(target=self._watch_memory, args=(done,), daemon=True).start()
        self.callback(done.set)

    def run(self, *arguments: object) -> int:
        """A command. Returns the most memory that it held, in bytes."""
        with (self.folder / "commands.log").open("a") as log:
            command, env = processes.relabel_command(*arguments), processes.own_environment() | self.env
            _, status, usage = os.wait4(subprocess.Popen(command, env=env, stdout=log, stderr=log).pid, 0)
        if status:
            raise SystemExit((self.folder / "commands.log").read_text()[-2000:])
        return usage.ru_maxrss << 10

    def connect(self) -> int:
        return self.run("connect", PROJECT, "--budget", 4 * self.n_tasks, "--target", 0.9999, "--cost-per-label", 0.1)

    def wait_until_idle(self) -> None:
        def is_idle() -> bool:
            time.sleep(1)
            with self.services.store.session() as session:
                project = session.get_one(Project, PROJECT)
                stale = select(Task.key).where(Task.project_id == PROJECT, Task.staleness > Staleness.FRESH).limit(1)
                is_current = (
                    project.basis.get("fit") == project.fit.finished_at
                    and project.sweep_after is project.outdate_after is None
                )
                return is_current and not refit_is_due(project, time.time()) and session.scalar(stale) is None

        eventually(is_idle, HOURS)

    def label(self, pace: float, seconds: float) -> tuple[int, int]:
        """Returns the labels given, and how often there was no open task."""
        start, given, turns = time.monotonic(), 0, int(pace * seconds)
        for turn in range(turns):
            time.sleep(max(start + turn / pace - time.monotonic(), 0))
            given += requests.post(f"{self.studio_url}/label", timeout=600).json()["labeled"]
            self.send_event(time.monotonic())
        return given, turns - given

    def send_events(self, pace: float, seconds: float) -> list[float]:
        """At a fixed pace, whatever the replies take. Returns each one's seconds, from when it was due."""
        start, replies = time.monotonic(), []
        with ThreadPoolExecutor(32) as pool:
            for n in range(int(pace * seconds)):
                time.sleep(max(start + n / pace - time.monotonic(), 0))
                replies.append(pool.submit(self.send_event, start + n / pace))
        return [reply.result() for reply in replies]

    def send_event(self, due: float) -> float:
        """On a new connection, as Label Studio does."""
        headers = {WEBHOOK_HEADER: self.services.credentials.webhook_secret, PROJECT_HEADER: str(PROJECT)}
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        connection.request("POST", "/webhook", json.dumps({"action": "ANNOTATION_CREATED"}).encode(), headers)
        reply = connection.getresponse()
        reply.read()
        connection.close()
        assert reply.status == 200, reply.status
        return time.monotonic() - due

    def processor_seconds(self) -> float:
        """Of the service and its refits."""
        return sum(sum(process.cpu_times()[:4]) for process in self._processes())

    def memory_bytes(self) -> int:
        return sum(process.memory_info().rss for process in self._processes())

    def _processes(self) -> list[psutil.Process]:
        return [self.service, *self.service.children(recursive=True)]

    def _watch_memory(self, done: threading.Event) -> None:
        while not done.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                self.peak_bytes = max(self.peak_bytes, self.memory_bytes())


def print_by_size(
    measure: Callable[[LargeProject], Mapping[str, float]], usage: str, sizes: list[int], unit: str
) -> None:
    """A benchmark's command: a column of figures for each size of project."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, nargs="+", default=sizes)
    results = {}
    for n_tasks in parser.parse_args().tasks:
        with tempfile.TemporaryDirectory() as folder, LargeProject(n_tasks, Path(folder)) as project:
            project.start()
            results[f"{n_tasks:,} {unit}"] = measure(project)
    print(pd.DataFrame(results).to_string())
