"""RelabelModel under the server of label-studio-ml."""

import os
import sys

import pytest
import requests

from relabel_backend.demo import processes
from relabel_backend.demo.people import labeling_config
from tests.conftest import lacking
from tests.servers import ROOT, eventually

HOST = """
import os, sys
from label_studio_ml.api import init_app
from relabel_backend.adapter import RelabelModel

folder = {"model_dir": os.environ["MODEL_DIR"]} if "kwargs" in init_app.__code__.co_varnames else {}  # Only 1.0.9
init_app(model_class=RelabelModel, **folder).run("127.0.0.1", int(sys.argv[1]))
"""


@pytest.fixture
def host(lab, tmp_path):
    packages = os.environ.get("TEST_LABEL_STUDIO_ML", ROOT / ".venv-ml")
    if not os.access(packages, os.R_OK):
        lacking("label-studio-ml is not installed. `make test` installs it.")
    command = [sys.executable, "-c", HOST, lab.url.rpartition(":")[2]]
    (models := tmp_path / "models").mkdir()
    env = lab.env | {"PYTHONPATH": str(packages), "MODEL_DIR": str(models)}
    with processes.running(command, env, tmp_path / "host.log", f"{lab.url}/health"):
        lab.is_listening = True
        yield models


def test_the_loop_runs_and_no_event_is_saved(lab, crew, host):
    project = lab.project(2)
    assert lab.cli("connect", project.id, "--budget", 4).exit_code == 0
    for annotator in crew:
        annotator.submit(eventually(lambda annotator=annotator: project.served_to(annotator)), "cat")

    eventually(lambda: (status := project.status).stop == "out of budget" and status.fit.n_votes == 4)
    assert lab.cli("doctor").exit_code == 0
    assert list(host.glob("**/*.json")) == []


def test_predictions_are_scores_and_no_task_gets_a_second(lab, crew, host):
    project = lab.project(2).connect()
    asked = {"project": f"{project.id}.1", "tasks": [{"id": task} for task in project.tasks]}
    reply = requests.post(f"{lab.url}/predict", json=asked, auth=("", lab.services.credentials.backend_password))
    assert [(p["result"], p["score"]) for p in reply.json()["results"]] == [
        ([], project.stored(task).score) for task in project.tasks
    ]

    with lab.services.store.session(lock=f"project-{project.id}"):  # Reconcile would delete the second.
        crew[0].call("POST", f"/api/dm/actions?id=retrieve_tasks_predictions&project={project.id}", {})
        assert [len(task.predictions) for task in project.remote().values()] == [1, 1]


def test_a_stranger_is_refused_and_a_bad_config_is_explained(lab, host):
    setup = {"project": "7.1", "schema": labeling_config("ab"), "extra_params": {"budget": 9}}
    for path in ("/setup", "/predict", "/train", "/webhook"):
        assert requests.post(lab.url + path, json=setup).status_code == 401
    login = "", lab.services.credentials.backend_password
    assert "<Choices>" in requests.post(f"{lab.url}/setup", json=setup | {"schema": "<View/>"}, auth=login).text
