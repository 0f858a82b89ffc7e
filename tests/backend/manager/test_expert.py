import pytest

from relabel.policy import Reason
from relabel_backend.demo.people import labeling_config

pytestmark = pytest.mark.both_databases


@pytest.fixture
def project(lab, crew):
    """Two annotators who differ on all of ten tasks."""
    project = lab.project(0)
    project.import_votes([{crew[0]: one, crew[1]: other} for one, other in [("cat", "dog"), ("dog", "cat")] * 5])
    return project.connect(max_labels=2)


def test_rulings_are_gold_and_show_who_is_right(project, crew):
    assert project.api("GET", "/expert").json()["waiting"] == 10
    for n, task in enumerate(project.tasks[:8]):
        assert project.api("PUT", f"/tasks/{task}/ruling", {"label": ("dog", "cat")[n % 2]}).ok
    assert project.api("GET", "/expert").json()["waiting"] == 2, "before any reconcile"
    project.refit()

    accuracy = {member.id: member.accuracy for member in project.status.annotators}
    assert accuracy[crew[1].id] > 0.8 > 0.2 > accuracy[crew[0].id]
    assert [project.stored(task).label_text for task in project.tasks] == ["dog", "cat"] * 5
    assert project.status.reasons[Reason.EXPERT] == 8
    assert project.status.spent == 20
    assert all(len(task.annotations) == 2 for task in project.remote().values())


def test_undo_brings_back_the_ruling_before_and_then_the_task(project):
    task = project.tasks[0]
    for label in ("cat", "dog"):
        project.api("PUT", f"/tasks/{task}/ruling", {"label": label})
    project.reconcile()

    assert project.api("DELETE", f"/tasks/{task}/ruling").json()["ruling"] == "cat"
    assert project.api("DELETE", f"/tasks/{task}/ruling").json()["ruling"] is None
    assert project.api("GET", "/expert").json()["waiting"] == 10, "before any reconcile"
    assert project.api("DELETE", f"/tasks/{task}/ruling").status_code == 400
    project.reconcile()
    assert project.stored(task).reason == Reason.AT_LIMIT


@pytest.mark.parametrize(("body", "named"), [({"label": "bird"}, "cat, dog"), ({}, "no answer"), ({"x": "cat"}, "'x'")])
def test_a_ruling_must_answer_the_question(project, body, named):
    reply = project.api("PUT", f"/tasks/{project.tasks[0]}/ruling", body)
    assert (reply.status_code, named in reply.json()["error"]) == (400, True)


def test_a_ruling_for_a_class_that_is_gone_returns_its_task_to_the_queue(project):
    project.change(label_config=labeling_config(["cat", "dog", "bird"]))
    project.reconcile()
    project.api("PUT", f"/tasks/{project.tasks[0]}/ruling", {"label": "bird"})
    project.change(label_config=labeling_config(["cat", "dog", "Bird"]))
    project.reconcile()

    assert project.api("GET", "/expert").json()["waiting"] == 10
    assert project.api("GET", f"/tasks/{project.tasks[0]}").json()["ruling"] is None


def test_a_ruling_closes_an_open_task(lab, crew):
    project = lab.project(0)
    (task,) = project.import_votes([{crew[0]: "cat"}])
    assert project.connect().queue() == [task]
    project.api("PUT", f"/tasks/{task}/ruling", {"label": "dog"})
    project.reconcile()

    assert project.queue() == []
