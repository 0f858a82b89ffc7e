"""A stand-in for Label Studio with one project of any size, for measuring Relabel's own side.

The real one would take hours to fill, and would be the limit. This one answers the calls that Relabel makes, over HTTP
and from a process of its own. `POST /label` has a simulated annotator answer an open task.
"""

import json
import sys
import time
from datetime import UTC, datetime
from itertools import count
from typing import Any

import numpy as np
import waitress
from flask import Flask, request

from relabel.simulation.annotators import Team
from relabel_backend.demo import people
from relabel_backend.demo.tickets import TOPICS, tickets
from relabel_backend.studio import project_settings
from relabel_backend.studio.records import MODEL_VERSION

ANNOTATORS, MOST_VOTES, PROJECT = 20, 7, 1
CREATED = "2026-01-01T00:00:00Z"
CLASSES = list(TOPICS)
# What the real one says of a prediction besides, which makes its list as long.
PREDICTION = {"result": [], "model_version": MODEL_VERSION, "project": PROJECT, "created_ago": "0 minutes"}
PREDICTION |= {"cluster": None, "neighbors": None, "mislabeling": 0.0, "model": None, "model_run": None}
PREDICTION |= {"created_at": CREATED, "updated_at": CREATED}


class Tasks:
    """Each starts with one to three votes. A task's id and its prediction's id are its row plus one."""

    def __init__(self, n: int) -> None:
        rng = np.random.default_rng(0)
        self.texts, truth = tickets(n, rng)
        votes = Team.draw(ANNOTATORS, len(CLASSES), rng).vote(np.array(truth), MOST_VOTES, rng)
        self.votes = np.column_stack([votes.annotator, votes.label]).reshape(n, MOST_VOTES, 2)
        self.n_votes, self.overlap = rng.integers(1, 4, n), np.ones(n, int)
        self.score, self.n_scored = np.full(n, np.nan), 0
        self.changed: dict[int, float] = {}  # when, oldest first
        self.open: set[int] = set()

    def touch(self, row: int) -> None:
        self.changed.pop(row, None)
        self.changed[row] = time.time()

    def changed_since(self, moment: float) -> list[int]:
        rows = []
        for row, at in reversed(self.changed.items()):
            if at < moment:
                break
            rows.append(row)
        return sorted(rows)

    def prediction(self, row: int) -> dict[str, Any]:
        return PREDICTION | {"id": row + 1, "task": row + 1, "score": self.score[row]}

    def task(self, row: int) -> dict[str, Any]:
        at = datetime.fromtimestamp(self.changed[row], UTC).isoformat() if row in self.changed else CREATED
        annotations = [
            {"id": MOST_VOTES * row + n + 1, "completed_by": who + 1, "result": people.answer(CLASSES[label])}
            | {"created_at": CREATED, "updated_at": CREATED}
            for n, (who, label) in enumerate(self.votes[row, : self.n_votes[row]].tolist())
        ]
        return {
            "id": row + 1,
            "created_at": CREATED,
            "updated_at": at,
            "overlap": int(self.overlap[row]),
            "is_labeled": row not in self.open,
            "data": {"text": self.texts[row]},
            "annotations": annotations,
            "predictions": [] if np.isnan(self.score[row]) else [self.prediction(row)],
        }


def create_app(tasks: Tasks) -> Flask:
    app, ids = Flask(__name__), count(1)
    project = {"id": PROJECT, "title": "Tickets", "created_at": CREATED, "task_number": len(tasks.texts)}
    project |= {"label_config": people.labeling_config(CLASSES)} | project_settings.ALWAYS | project_settings.BLIND
    users = [{"id": n + 1, "email": f"simulated-{n + 1}@example.com"} for n in range(ANNOTATORS)]
    registered: dict[str, list[Any]] = {"ml": [], "webhooks": []}

    app.add_url_rule("/health", "health", lambda: {})
    app.add_url_rule("/api/users/", "users", lambda: users)
    app.add_url_rule("/api/current-user/whoami", "me", lambda: users[0])
    app.add_url_rule("/api/projects/", "projects", lambda: {"results": [project]})

    app.add_url_rule("/api/dm/views/", "tabs", lambda: [])
    app.add_url_rule("/api/dm/actions", "act", lambda: {}, methods=["POST"])
    app.add_url_rule(f"/api/projects/{PROJECT}/model-versions/", "unscore", lambda: {}, methods=["DELETE"])

    @app.route(f"/api/projects/{PROJECT}/", methods=["GET", "PATCH"])
    def settings() -> Any:
        project.update(request.get_json(silent=True) or {}, total_predictions_number=tasks.n_scored)
        return project

    @app.route("/api/<any(ml,webhooks):kind>/", methods=["GET", "POST"])
    def register(kind: str) -> Any:
        if request.method == "POST" and request.json["project"] == PROJECT:
            registered[kind].append(request.json | {"id": next(ids), "state": "CO"})
        return registered[kind]

    @app.delete("/api/<any(ml,webhooks):kind>/<path:_>")
    def unregister(kind: str, _: str) -> Any:
        registered[kind].clear()
        return {}

    @app.get("/api/tasks/")
    def page() -> Any:
        query = json.loads(request.args["query"])
        after, *since = (item["value"] for item in query["filters"]["items"]) if "filters" in query else [0]
        rows: Any = range(after, len(tasks.texts))
        if since:
            rows = [row for row in tasks.changed_since(datetime.fromisoformat(since[0]).timestamp()) if row >= after]
        return {"tasks": list(map(tasks.task, rows[: int(request.args["page_size"])])), "total": len(rows)}

    @app.patch("/api/tasks/<int:task>/")
    def set_overlap(task: int) -> Any:
        tasks.overlap[task - 1] = request.json["overlap"]
        (tasks.open.discard if request.json["is_labeled"] else tasks.open.add)(task - 1)
        tasks.touch(task - 1)
        return {}

    @app.patch("/api/predictions/<int:prediction>/")
    def set_score(prediction: int) -> Any:
        tasks.score[prediction - 1] = request.json["score"]
        tasks.touch(prediction - 1)
        return {}

    @app.post(f"/api/projects/{PROJECT}/import/predictions")
    def add_scores() -> Any:
        tasks.score[[each["task"] - 1 for each in request.json]] = [each["score"] for each in request.json]
        tasks.n_scored += len(request.json)
        return {"created": len(request.json)}

    @app.get("/api/predictions/")
    def scores() -> Any:
        return list(map(tasks.prediction, np.flatnonzero(~np.isnan(tasks.score)).tolist()))

    @app.post("/label")
    def label() -> Any:
        row = min((r for r in tasks.open if tasks.n_votes[r] < MOST_VOTES), key=tasks.score.item, default=None)
        if row is not None:
            tasks.n_votes[row] += 1
            tasks.open.remove(row)
            tasks.touch(row)
        return {"labeled": row is not None}

    return app


if __name__ == "__main__":
    n_tasks, port = map(int, sys.argv[1:])
    waitress.serve(create_app(Tasks(n_tasks)), host="127.0.0.1", port=port, threads=1, _quiet=True)
