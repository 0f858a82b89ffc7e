import csv
import io
import json
import pickle

import pandas as pd
import pytest

from relabel_backend.demo.people import answer, import_tasks
from relabel_backend.jobs import leave
from relabel_backend.manager import connection
from relabel_backend.studio import project_settings, registration


def managed(project):
    return project_settings.current(project.lab.studio.project(project.id))


def test_connect_says_what_it_changes_and_disconnect_undoes_it(lab, crew):
    lab.listen()
    project = lab.project(3)
    crew[0].submit(project.tasks[0], "cat")
    before, annotations = managed(project), project.remote()[project.tasks[0]].annotations

    said = lab.cli("connect", project.id).stdout
    assert "Task sampling: 'Sequential sampling' -> 'Uncertainty sampling'" in said
    assert "Budget: 6 labels. 1 spent and 5 left: 2 for first labels and 3 for repeats." in said
    assert "settings changed" not in lab.cli("connect", project.id).stdout
    assert len(lab.studio.backends(project.id)) == len(lab.studio.webhooks(project.id)) == 1
    assert len(project.queue()) == 3

    assert lab.cli("disconnect", project.id).exit_code == 0
    assert managed(project) == before
    assert sorted(project.queue()) == project.tasks[1:]
    assert lab.studio.backends(project.id) == lab.studio.webhooks(project.id) == []
    assert lab.studio.scores(project.id) == {}
    assert project.remote()[project.tasks[0]].annotations == annotations
    assert "relabel connect" in lab.cli("policy", project.id, "--budget", 9).stderr

    assert lab.cli("connect", project.id).exit_code == 0
    assert len(project.queue()) == 3


def test_a_budget_with_nothing_for_repeats_is_refused_and_nothing_changes(lab):
    lab.listen()
    project = lab.project(4)
    before = managed(project)
    result = lab.cli("connect", project.id, "--budget", 4)

    assert result.exit_code == 1
    assert "give more than 4" in result.stderr
    assert (managed(project), lab.studio.backends(project.id)) == (before, [])


@pytest.mark.parametrize("choice", ["hide", "keep"])
def test_another_models_prelabels_make_the_manager_choose(lab, crew, choice):
    lab.listen()
    project = lab.project(0)
    first, _ = project.add_tasks(2, predictions=[{"result": answer("dog"), "model_version": "theirs", "score": 0.9}])
    crew[0].submit(first, "cat")
    before = managed(project)

    refused = lab.cli("connect", project.id)
    assert refused.exit_code == 1
    assert "--prelabels hide" in refused.stderr
    assert lab.cli("connect", project.id, "--prelabels", choice).exit_code == 0

    served = crew[1].next_task(project.id)
    assert [p["result"] for p in served["predictions"]] == ([answer("dog")] if choice == "keep" else [])
    assert project.stored(first).n_votes == 1
    lab.cli("disconnect", project.id)
    assert managed(project) == before
    assert [len(task.predictions) for task in project.remote().values()] == [1, 1]


def test_disconnect_leaves_a_live_models_prelabels_on(lab):
    lab.listen()
    project, login = lab.project(2), {"auth_method": "BASIC_AUTH", "basic_auth_user": "x"}
    theirs = {"project": project.id, "url": lab.url.replace("127.0.0.1", "localhost"), "title": "theirs"}
    lab.studio.save("ml", None, theirs | login | {"basic_auth_pass": lab.services.credentials.backend_password})
    before = managed(project)
    project.connect(prelabels="keep")

    assert lab.cli("disconnect", project.id).exit_code == 0
    assert managed(project) == before
    assert before["model_version"] == "theirs"


def test_disconnect_removes_the_scores_in_steps_and_no_other_prediction(lab, monkeypatch):
    project, theirs = lab.project(3), [{"result": answer("dog"), "model_version": "theirs"}]
    predicted = project.add_tasks(3, predictions=theirs)
    project.add_tasks(3)
    project.connect(prelabels="hide")
    monkeypatch.setattr(leave, "SCORES_AT_ONCE", 2)
    left, at_once = [], lab.studio.delete_scores
    monkeypatch.setattr(lab.studio, "delete_scores", lambda id: (left.extend(lab.studio.scores(id)), at_once(id)))
    connection.disconnect(lab.services, project.id)

    versions = {task.id: [p.model_version for p in task.predictions] for task in project.remote().values()}
    assert versions == {task: ["theirs"] * (task in predicted) for task in project.tasks}
    assert left == project.tasks[-1:]


def test_disconnect_keeps_a_prediction_that_arrives_while_it_runs(lab, monkeypatch):
    project, read = lab.project(3).connect(), lab.studio.task_page

    def read_then_predict(*arguments, **options):
        page = read(*arguments, **options)
        theirs = {"task": page.tasks[0].id, "result": answer("dog"), "model_version": "theirs"}
        lab.client.write("POST", "/api/predictions/", theirs)
        return page

    with monkeypatch.context() as patch:
        patch.setattr(leave, "SCORES_AT_ONCE", 2)
        patch.setattr(lab.studio, "task_page", read_then_predict)
        connection.disconnect(lab.services, project.id)

    versions = [[p.model_version for p in task.predictions] for task in project.remote().values()]
    assert versions == [["theirs"], [], ["theirs"]]


def test_connect_names_a_service_that_is_down_or_has_another_secret(lab):
    project = lab.project(1)
    assert "Start `relabel serve`" in lab.cli("connect", project.id).stderr
    lab.listen()
    assert "another secret" in lab.cli("connect", project.id, RELABEL_SECRET="not-the-same").stderr
    assert lab.studio.backends(project.id) == []


def test_policy_changes_one_value_and_keeps_the_rest(lab):
    project = lab.project(2).connect(budget=9, target=0.9)

    assert (
        "1 to 3 labels per task, strategy auto, target 90.0%" in lab.cli("policy", project.id, "--max-labels", 3).stdout
    )
    assert "0.98 for 98%" in lab.cli("policy", project.id, "--target", 98).stderr
    assert "above max_labels" in lab.cli("policy", project.id, "--min-labels", 4).stderr
    assert "no target, paused" in lab.cli("policy", project.id, "--target", "none", "--pause").stdout
    status = json.loads(lab.cli("status", project.id, "--json").stdout)
    assert (status["budget"], status["policy"]["max_labels"], status["stop"]) == (9, 3, "paused")


def test_export_is_current_in_each_format_and_method(lab, crew, tmp_path):
    project = lab.project(2, classes=("猫", "négatif", "=1+1")).connect()
    voted, untouched = project.tasks
    for annotator, label in zip(crew, ("猫", "猫", "négatif"), strict=False):
        annotator.submit(voted, label)

    for method in ("auto", "majority", "soft"):
        assert lab.cli("export", project.id, "-o", tmp_path / "labels.csv", "--method", method).exit_code == 0
        header, first, second = csv.reader(io.StringIO((tmp_path / "labels.csv").read_text("utf-8")))
        assert header == ["task", "label", "confidence", "n_labels", "state", "p_猫", "p_négatif", "p_=1+1", "reason"]
        assert [*first[:2], first[3]] == [str(voted), "猫", "3"]
        assert second[:5] == [str(untouched), "", "", "0", "unlabeled"]
    assert first[5:8] == ["0.666667", "0.333333", "0.0"]

    lab.cli("export", project.id, "-o", tmp_path / "labels.json")
    first, second = json.loads((tmp_path / "labels.json").read_text("utf-8"))
    assert (first["task"], first["label"], second["label"]) == (voted, "猫", None)
    project.refit()
    assert first["confidence"] == pytest.approx(project.stored(voted).confidence, abs=1e-5)


def test_the_classifier_is_exported_and_sees_no_hidden_field(lab, crew, tmp_path):
    project = lab.project(0)
    words = {"cat": "it purrs and meows at the mouse", "dog": "it barks and fetches the stick"}
    tasks = [
        {
            "data": {"text": f"{words[label]} number {n}", "hidden": label},
            "annotations": [{"result": answer(label), "completed_by": crew[n % 3].id}],
        }
        for n in range(20)
        for label in words
    ]
    import_tasks(lab.client, project.id, tasks)
    project.connect()

    assert lab.cli("export", project.id, "--classifier", tmp_path / "model.pkl").exit_code == 0
    model = pickle.loads((tmp_path / "model.pkl").read_bytes())
    assert list(model.predict(pd.DataFrame({"text": ["she meows", "he barks"]}))) == ["cat", "dog"]
    assert list(project.stored(min(project.remote())).data) == ["text"]


def test_unanimous_votes_have_no_chance_corrected_agreement(lab, crew):
    project = lab.project(2)
    for task in project.tasks:
        for annotator in crew[:2]:
            annotator.submit(task, "cat")
    said = lab.cli("status", project.connect().id).stdout

    assert "100%. Corrected for chance (Krippendorff's alpha): undefined. Every vote is for the same class" in said
    assert crew[0].email in said


def test_a_webhook_carries_a_secret_of_its_own_and_no_payload(lab):
    project = lab.project(1).connect()
    (webhook,) = lab.client.read("/api/webhooks/", project=project.id)

    assert webhook["send_payload"] is False
    assert lab.services.credentials.secret not in json.dumps(webhook)
    assert registration.has_secret(lab.studio.webhooks(project.id)[0], lab.services.credentials)


@pytest.mark.parametrize("command", ["status", "export", "policy", "disconnect"])
def test_a_project_that_was_never_connected_is_explained(lab, command):
    result = lab.cli(command, 424242)
    assert result.exit_code == 1
    assert "relabel connect 424242" in result.stderr
