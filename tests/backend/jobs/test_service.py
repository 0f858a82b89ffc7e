"""`relabel serve` and `relabel worker` as processes, beside a real Label Studio and a real Redis."""

import json
import os
import signal
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from relabel.errors import RelabelError
from relabel_backend.demo import processes
from relabel_backend.demo.people import labeling_config
from relabel_backend.studio import registration
from tests.servers import eventually


def settle(project):
    """Wait for a refit that holds every vote, and for its verdicts."""
    eventually(lambda: (s := project.status).fit.state == "finished" and s.fit.n_votes == s.votes)
    project.reconcile()


def children_of(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def test_two_projects_run_by_themselves_from_connect_to_export(lab, crew):
    lab.serve()
    projects = [lab.project(4), lab.project(4, classes=("yes", "no"))]
    for project in projects:
        assert lab.cli("connect", project.id, "--budget", 7).exit_code == 0

    def spend(project, label):
        for annotator in crew[:3]:
            if task := project.served_to(annotator):
                annotator.submit(task, label)
        return project.status.stop == "out of budget"

    for project, label in zip(projects, ("cat", "yes"), strict=True):
        eventually(lambda project=project, label=label: spend(project, label))
        rows = lab.cli("export", project.id).stdout.splitlines()[1:]
        assert [row.split(",")[:2] for row in rows] == [[str(task), label] for task in project.tasks]
        assert project.status.spent == sum(len(task.annotations) for task in project.remote().values())
    log = (lab.folder / "serve.log").read_text()
    assert "WARNING" not in log
    assert lab.env["LABEL_STUDIO_API_KEY"] not in log


def test_events_and_predictions_are_answered_while_a_refit_is_held_open(lab, crew):
    lab.serve()
    project = lab.project(1000).connect()
    settle(project)
    locks = lab.services.store

    with locks.session(lock=f"refit-{project.id}"):
        last_fit = project.status.fit.finished_at
        lab.post("/webhook", {"action": "START_TRAINING", "project": {"id": project.id}})
        eventually(lambda: project.status.fit.state == "waiting")
        for task in project.tasks[:20]:
            crew[0].submit(task, "cat")
        eventually(lambda: project.status.votes == 20)

        with locks.session(lock=f"project-{project.id}"):  # Nor does a reply wait for a reconcile.
            event = {"action": "ANNOTATION_CREATED", "project": {"id": project.id}}
            with ThreadPoolExecutor(4) as pool:
                assert {reply.status_code for reply in pool.map(lambda _: lab.post("/webhook", event), range(20))} == {
                    200
                }
            asked = project.tasks[::-1]
            reply = lab.post("/predict", {"project": f"{project.id}.1", "tasks": [{"id": task} for task in asked]})
        results = reply.json()["results"]
        assert len(results) == 1000
        assert [r["score"] for r in results[:50]] == [project.stored(task).score for task in asked[:50]]
        assert project.status.fit.finished_at == last_fit

    eventually(lambda: project.status.fit.n_votes == 20)


def test_a_lost_event_is_made_up_by_the_timer(lab, crew):
    lab.serve()
    project = lab.project(1).connect()
    lab.studio.delete(registration.find_webhook(lab.studio, project.id, lab.url))
    crew[0].submit(project.tasks[0], "cat")

    eventually(lambda: project.served_to(crew[1]))
    assert project.status.votes == 1


def test_training_requests_refit_and_our_own_settings_write_causes_no_loop(lab, crew, studio_folder):
    lab.serve()
    project = lab.project(2).connect()
    settle(project)
    backend = registration.find_backend(lab.studio, project.id, lab.url)

    def patches():
        log = set((studio_folder / "label-studio.log").read_text().splitlines())
        return sum(f'"PATCH /api/projects/{project.id}/' in line for line in log)

    def ask_for_training():
        crew[0].call("POST", f"/api/ml/{backend.id}/train", {})

    before = patches()
    for request in (ask_for_training, lambda: project.change(sampling="Uniform sampling")):
        last = project.status.fit.finished_at
        request()
        eventually(lambda last=last: project.status.fit.finished_at > last)
    eventually(lambda: project.settings()["sampling"] == "Uncertainty sampling")
    for _ in range(2):
        synced = project.status.synced_at
        eventually(lambda synced=synced: project.status.synced_at > synced)

    assert patches() == before + 2, "the manager's change and one repair"


def test_a_killed_service_comes_back_with_the_same_labels_and_scores(lab, crew):
    service = lab.serve()
    project = lab.project(6).connect()
    for n, task in enumerate(project.tasks):
        for annotator in crew[n % 2 : 3]:
            annotator.submit(task, ("cat", "dog")[(n + annotator.id) % 3 == 0])
    eventually(lambda: project.status.votes == 15)
    settle(project)

    def state():
        remote = project.remote()
        return [
            (t.label_text, t.confidence, t.rank, remote[t.id].predictions) for t in map(project.stored, project.tasks)
        ]

    before, fit, children = state(), project.status.fit, children_of(service.pid)
    service.kill()
    assert children
    eventually(lambda: not any(Path(f"/proc/{child}/cwd").exists() for child in children))
    synced = project.status.synced_at
    lab.serve()
    eventually(lambda: project.status.synced_at > synced)

    assert state() == before
    assert project.status.fit == fit


def test_a_refit_whose_process_dies_is_reported_and_can_be_asked_for_again(lab):
    service = lab.serve()
    project = lab.project(1).connect()
    settle(project)
    train = {"action": "START_TRAINING", "project": {"id": project.id}}

    def kill_the_refit():
        for child in children_of(service.pid):
            if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes():
                os.kill(child, signal.SIGKILL)
        return project.status.fit.state == "failed"

    with lab.services.store.session(lock=f"refit-{project.id}"):
        lab.post("/webhook", train)
        eventually(kill_the_refit, ignoring=OSError)
        assert "process died" in lab.cli("status", project.id).stdout

    lab.post("/webhook", train)
    eventually(lambda: project.status.fit.state == "finished")


def test_refits_run_on_rq_workers_and_survive_a_flushed_redis(lab, crew, redis):
    lab.serve(RELABEL_REDIS_URL=redis.url)
    project, redis = lab.project(3).connect(), redis.client
    for task in project.tasks:
        crew[0].submit(task, "cat")
    job = f"rq:job:refit-{project.id}"
    eventually(lambda: project.status.votes == 3 and redis.exists(job))
    eventually(lambda: project.served_to(crew[1]))
    assert project.status.fit.n_votes == 0, "repeats don't wait for a worker"
    sick = lab.cli("doctor")
    assert sick.exit_code == 1
    assert "no worker" in sick.stdout
    assert "relabel worker" in sick.stdout

    redis.flushall()
    data = eventually(lambda: redis.hget(job, "data"))
    assert json.loads(zlib.decompress(data))[2] == [project.id]
    lab.work()

    eventually(lambda: project.status.fit.n_votes == 3)
    assert lab.cli("doctor").exit_code == 0


def test_a_redis_that_is_down_shows_in_status(lab, crew):
    lab.serve(RELABEL_REDIS_URL=f"redis://127.0.0.1:{processes.free_port()}")
    project = lab.project(1).connect()
    crew[0].submit(project.tasks[0], "cat")

    eventually(lambda: "RELABEL_REDIS_URL" in (project.status.fit.error or ""))
    eventually(lambda: project.served_to(crew[1]))


def test_a_backend_added_on_the_model_page_observes_until_it_gets_a_policy(lab, crew):
    lab.serve()
    project = lab.project(1)
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "x", "basic_auth_pass": lab.cli("password").stdout.strip()}
    fields = {"project": project.id, "url": lab.url, "title": "My backend"} | login
    lab.studio.save("ml", None, fields)
    crew[0].submit(project.served_to(crew[0]), "cat")
    eventually(lambda: project.status.votes == 1)
    project.reconcile()

    assert (project.status.mode, project.queue()) == ("observing", [])
    assert project.settings()["sampling"] == "Sequential sampling"
    assert project.remote()[project.tasks[0]].predictions == []
    assert registration.has_secret(registration.find_webhook(lab.studio, project.id, lab.url), lab.services.credentials)

    backend = registration.find_backend(lab.studio, project.id, lab.url)
    lab.studio.save("ml", backend, fields | {"extra_params": '{"budget": 5}'})
    eventually(lambda: project.served_to(crew[1]))
    project.set_policy(budget=8)
    lab.studio.backends(project.id)  # Label Studio sends the same extra params again.
    assert project.status.budget == 8


def test_serve_starts_while_label_studio_is_down_and_stops_cleanly(tmp_path):
    env = processes.relabel_environment(f"http://127.0.0.1:{processes.free_port()}", "0" * 40, tmp_path)
    log = tmp_path / "serve.log"
    with processes.relabel_service(env, log) as service:
        eventually(lambda: "keeps trying" in log.read_text())
        assert service.poll() is None
        service.terminate()
        assert service.wait() == 0
    assert "Nothing answers at" in log.read_text()
    assert "Traceback" not in log.read_text()


def test_setup_tells_label_studio_what_config_is_needed(lab):
    lab.serve()
    project = lab.project(0, config=labeling_config("ab").replace("<Choices ", '<Choices perRegion="true" '))

    with pytest.raises(RelabelError, match="Choices , Taxonomy"):
        registration.register(lab.studio, project.id, lab.url, lab.services.credentials)
