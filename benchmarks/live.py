"""The whole loop on a real Label Studio: 240 bank queries, 8 simulated annotators, a budget of 720 labels.

python benchmarks/live.py DATA_DIR [--seeds 0 1 2] [--label-studio PROGRAM]

Label Studio, the service and the commands all run as the user would run them. A seed takes about seven minutes.
"""

import argparse
import json
import re
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from sqlalchemy import select

from relabel.policy import OPTIONAL, Reason
from relabel.simulation.annotators import Team
from relabel_backend.credentials import WEBHOOK_HEADER
from relabel_backend.demo import people, processes
from relabel_backend.demo.campaign import Turn, take_turns, wrong_at_overlap
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.models import Fit, Task

TASKS, ANNOTATORS, BUDGET, PACE = 240, 8, 720, 2.0
PROBE_SECONDS = 0.3

# Counted in Label Studio's own access log. Annotators only POST annotations and actions.
OUR_WRITES = re.compile(
    r'"(?:PATCH|DELETE|PUT) /api/|"POST /api/(?:predictions|projects/\d+/import/predictions|ml|web)'
)


class Witness:
    """Keeps its own record of the turns, to compare with what Relabel and Label Studio say."""

    def __init__(self, services: Services, project: int) -> None:
        self.services, self.project = services, project
        self.served: Counter[tuple[int, int]] = Counter()
        self.held: dict[int, int | None] = {}
        self.times: list[float] = []
        self.turned_away_from_work = 0
        self.called_back = 0

    def see(self, turn: Turn) -> None:
        person = turn.annotator.id
        self.called_back += turn.served is not None and self.held.get(person, 0) is None
        self.held[person] = turn.served
        if turn.submitted:
            self.times.append(time.monotonic())
        if turn.served:
            self.served[person, turn.served] += 1
        else:
            self.turned_away_from_work += self._work_remains_for(person)

    def _work_remains_for(self, person: int) -> bool:
        """The budget isn't all spent or held, and a task that nobody holds wants a vote that this person could give."""
        held = {task for task in self.held.values() if task}
        if len(self.times) + len(held) >= BUDGET:
            return False
        votes = Counter(task for _, task in self.served)
        with self.services.store.session() as session:
            wanting = Task.project_id == self.project, Task.reason.in_([*OPTIONAL, Reason.FIRST_LABEL])
            tasks = session.execute(select(Task.id, Task.n_votes).where(*wanting)).all()
        # A verdict from before the task's latest vote says nothing yet.
        return any(t not in held and (person, t) not in self.served and n == votes[t] for t, n in tasks)


@contextmanager
def probing(services: Services, project: int) -> Iterator[list[tuple[float, bool]]]:
    """Time webhooks of our own beside Label Studio's. Yields their milliseconds, and whether a refit was running."""
    samples: list[tuple[float, bool]] = []
    done = threading.Event()

    def probe() -> None:
        while not done.wait(PROBE_SECONDS):
            with services.store.session() as session:
                fit = session.get_one(Fit, project)
            reply = requests.post(
                f"{services.settings.public_url}/webhook",
                json={"action": "ANNOTATION_CREATED", "project": {"id": project}},
                headers={WEBHOOK_HEADER: services.credentials.webhook_secret},
                timeout=10,
            )
            reply.raise_for_status()
            samples.append((reply.elapsed.total_seconds() * 1000, fit.has_begun))

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def run(texts: pd.DataFrame, seed: int, program: str, folder: Path) -> dict[str, object]:
    rng, account = np.random.default_rng(seed), processes.Account()
    sample, classes = texts.sample(TASKS, random_state=seed), sorted(texts["label"].unique())
    truth, team = sample["label"].map(classes.index).to_numpy(), Team.draw(ANNOTATORS, len(classes), rng)
    with processes.label_studio(program, folder / "studio", account) as url:
        env = processes.relabel_environment(url, account.token, folder / "relabel")

        def relabel(*arguments: object) -> str:
            command = processes.relabel_command(*arguments)
            return subprocess.check_output(command, env=processes.own_environment() | env, text=True)

        with processes.relabel_service(env, folder / "relabel.log"):
            services = Services(Settings.of(env))
            client = services.studio.client
            project = people.create_project(client, "Bank queries", people.labeling_config(classes))
            ids = people.import_tasks(client, project, ({"data": {"text": text}} for text in sample["text"]))
            relabel("connect", project, "--budget", BUDGET)
            crew = [people.SimulatedAnnotator(url, f"simulated-{n}@example.com", account.password) for n in range(8)]
            witness = Witness(services, project)
            with probing(services, project) as samples:
                take_turns(crew, team, project, dict(zip(ids, truth, strict=True)), classes, PACE, rng, witness.see)
            status = json.loads(relabel("status", project, "--json"))
            relabel("export", project, "-o", folder / "labels.csv")
            theirs = {task.id: len(task.annotations) for task in services.studio.task_page(project).tasks}

    labels = pd.read_csv(folder / "labels.csv", index_col="task").loc[ids]
    milliseconds, refitting = np.array(samples).T
    spent = sum(theirs.values())
    log = set((folder / "studio" / "label-studio.log").read_text().splitlines())  # It has every line twice.
    return {
        "labels spent": spent,
        "labels a second": round(len(witness.times) / (witness.times[-1] - witness.times[0]), 2),
        "wrong": int((labels["label"].to_numpy() != sample["label"].to_numpy()).sum()),
        "wrong at overlap 3": round(wrong_at_overlap(team, truth, 3, rng), 1),
        "tasks without a label": int(labels["label"].isna().sum()),
        "served twice": sum(count > 1 for count in witness.served.values()),
        "counts equal": labels["n_labels"].to_dict() == theirs and status["spent"] == spent == len(witness.times),
        "no more tasks, while work remained": witness.turned_away_from_work,
        "no more tasks, and served again later": witness.called_back,
        "writes per label": round(sum(bool(OUR_WRITES.search(line)) for line in log) / spent, 2),
        "webhook p99, ms": round(np.percentile(milliseconds, 99), 1),
        "webhook p99 during a refit, ms": round(np.percentile(milliseconds[refitting > 0], 99), 1),
        "webhooks timed, during a refit": f"{len(samples)}, {int(refitting.sum())}",
        "ended": status["stop"] or "nothing left to ask",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds text/banking77_top12.csv.gz")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--label-studio", default=".venv-studio/bin/label-studio")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores and logs")
    arguments = parser.parse_args()
    texts = pd.read_csv(arguments.data / "text" / "banking77_top12.csv.gz")
    results = {}
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)) / f"seed-{seed}"
            results[f"seed {seed}"] = run(texts, seed, arguments.label_studio, folder)
    print(pd.DataFrame(results).to_string())


if __name__ == "__main__":
    main()
