"""Reconcile is right after whatever people do in Label Studio."""

import sqlite3
from contextlib import closing

import pytest

from relabel.errors import RelabelError
from relabel.policy import Reason
from relabel_backend.demo.people import answer, labeling_config
from relabel_backend.jobs.read import PATROL_REST_SECONDS
from relabel_backend.jobs.reconcile import reconcile
from relabel_backend.store.models import Project
from relabel_backend.studio.client import StudioError
from relabel_backend.studio.records import MODEL_VERSION


def act(lab, project, action, tasks):
    """One of the Data Manager's actions."""
    body = {"selectedItems": {"all": False, "included": tasks}}
    lab.client.write("POST", f"/api/dm/actions?id={action}&project={project.id}", body)


def test_an_edit_changes_the_vote_and_costs_nothing(lab, crew):
    project = lab.project(1).connect()
    annotation = crew[0].submit(project.tasks[0], "cat")
    project.reconcile()
    crew[0].call("PATCH", f"/api/annotations/{annotation}/", {"result": answer("dog")})
    project.reconcile()

    assert project.stored(project.tasks[0]).label_text == "dog"
    assert (project.status.votes, project.status.spent) == (1, 1)


def test_a_deleted_annotation_stays_spent_and_its_task_is_served_again(lab, crew):
    project = lab.project(1).connect(budget=2)
    for annotator in crew[:2]:
        annotator.submit(project.served_to(annotator), "cat")
        project.reconcile()
    act(lab, project, "delete_tasks_annotations", project.tasks)
    project.reconcile()

    status = project.status
    assert (status.spent, status.votes, status.labeled) == (2, 0, 0)
    assert any("will pass the budget by 1" in notice for notice in status.notices)
    assert project.work_off(crew) == project.tasks


def test_deleting_one_annotation_does_not_reopen_a_task_past_the_budget(lab, crew):
    project = lab.project(1).connect(budget=2)
    for annotator in crew[:2]:
        annotation = annotator.submit(project.served_to(annotator), "cat")
        project.reconcile()
    crew[1].call("DELETE", f"/api/annotations/{annotation}/")
    assert project.queue() == project.tasks, "Label Studio reopens it by itself"

    project.reconcile()
    assert project.queue() == []


def test_a_deletion_is_noticed_when_an_import_comes_with_it(lab):
    project = lab.project(3).connect()
    project.add_tasks(1)
    lab.client.write("DELETE", f"/api/tasks/{project.tasks[1]}/")
    project.reconcile()

    assert (project.status.tasks, project.stored(project.tasks[1])) == (3, None)


def test_skips_are_free_and_are_not_votes(lab, crew):
    a, b, c, _ = crew
    project = lab.project(2)
    voted, skipped = project.tasks
    a.submit(voted, "cat")
    b.annotate(voted, result=answer("dog"), was_cancelled=True)
    a.skip(skipped)
    project.connect()

    assert (project.stored(voted).label_text, project.stored(voted).n_votes, project.status.spent) == ("cat", 1, 1)
    assert project.stored(skipped).reason == Reason.FIRST_LABEL

    b.skip(skipped)
    project.reconcile()
    assert project.stored(skipped).reason == Reason.SKIPPED_BY_ALL
    assert project.status.first_labels_missing == 0
    assert skipped in project.work_off([c])


def test_an_empty_annotation_is_reported_and_the_task_still_gets_a_label(lab, crew):
    project = lab.project(1).connect(budget=2)
    crew[0].annotate(project.served_to(crew[0]), result=[])
    project.reconcile()

    assert project.status.left_out == {"empty": 1}
    assert any("answer no question" in notice for notice in project.status.notices)
    assert project.work_off(crew[1:2]) == project.tasks
    assert project.stored(project.tasks[0]).label_text == "cat"


def test_blank_answers_are_asked_again_only_within_the_policy_and_only_once(lab, crew):
    project = lab.project(1).connect(budget=9, paused=True)
    crew[0].annotate(project.served_to(crew[0]), result=[])
    project.reconcile()
    assert project.queue() == []

    project.set_policy(paused=False)
    crew[1].annotate(project.served_to(crew[1]), result=[])
    project.reconcile()
    assert (project.queue(), project.status.reasons) == ([], {Reason.LEFT_BLANK: 1})


def test_a_reopened_task_with_imported_annotations_goes_to_one_person_at_a_time(lab, crew):
    project = lab.project(0)
    project.add_tasks(3, annotations=[{"result": answer("cat")}, {"result": answer("dog"), "completed_by": crew[3].id}])
    project.connect()

    assert sorted(project.served_to(annotator) for annotator in crew[:3]) == project.tasks


def test_an_unforeseen_error_shows_as_a_fault(lab, monkeypatch):
    project = lab.project(1).connect()
    monkeypatch.setattr(lab.studio, "users", lambda: {}["missing"])
    with pytest.raises(KeyError):
        project.reconcile()

    assert "KeyError" in project.status.fault


def test_two_answers_from_one_account_are_one_vote(lab, crew):
    project = lab.project(0)
    (task,) = project.add_tasks(1, annotations=[{"result": answer("cat")}, {"result": answer("dog")}])
    project.connect(budget=3)

    assert (project.stored(task).label_text, project.stored(task).n_votes) == ("dog", 1)
    assert any("completed_by" in notice for notice in project.status.notices)
    assert project.work_off(crew) == [task]
    assert project.remote()[task].is_labeled


def test_ground_truth_is_gold_only_when_the_policy_says_so(lab, crew):
    project = lab.project(0)
    (task,) = project.add_tasks(1, annotations=[{"result": answer("dog")}])
    for annotator in crew[:3]:
        annotator.submit(task, "cat")
    project.connect()
    assert project.stored(task).label_text == "cat"

    project.set_policy(ground_truth_is_gold=True)
    assert (project.stored(task).label_text, project.stored(task).reason) == ("dog", Reason.EXPERT)
    assert f"{task},dog,1.0,4,gold" in lab.cli("export", project.id).stdout
    lab.cli("disconnect", project.id)
    assert f"{task},dog,1.0,4,gold" in lab.cli("export", project.id).stdout


def test_imported_tasks_do_not_raise_the_budget(lab):
    project = lab.project(2).connect()
    project.add_tasks(6)
    project.reconcile()

    assert (project.status.budget, project.status.tasks) == (4, 8)
    assert any("--budget" in notice for notice in project.status.notices)
    assert len(project.queue()) == 8


def test_an_empty_project_gets_its_budget_with_its_first_tasks(lab):
    project = lab.project(0).connect()
    assert project.status.budget is None
    project.add_tasks(5)
    project.reconcile()

    assert project.status.budget == 10
    assert project.settings()["model_version"] == MODEL_VERSION


def test_deleted_tasks_are_forgotten_and_their_labels_stay_spent(lab, crew):
    project = lab.project(7)
    lab.studio.page_size = 2
    for task in project.tasks:
        crew[0].submit(task, "cat")
    project.connect()
    act(lab, project, "delete_tasks", [project.tasks[n] for n in (0, 3, 6)])
    project.reconcile()

    assert (project.status.tasks, project.status.votes, project.status.spent) == (4, 4, 7)
    assert project.stored(project.tasks[3]) is None


def test_a_reused_task_id_starts_afresh(lab, crew):
    project = lab.project(2)
    crew[0].submit(project.tasks[1], "cat")
    project.connect()
    act(lab, project, "delete_tasks", project.tasks[1:])
    (reused,) = project.add_tasks(1)
    assert reused == project.tasks[1]
    project.reconcile()

    assert (project.stored(reused).label_text, project.status.tasks, project.status.spent) == (None, 2, 1)
    assert len(project.remote()[reused].predictions) == 1


def test_a_fixed_overlap_is_replaced_and_comes_back_whole(lab, crew):
    project = lab.project(4, maximum_annotations=3)
    for task in project.tasks[:2]:
        crew[0].submit(task, "cat")
    before = project.settings()
    project.connect(budget=5)

    assert project.settings()["maximum_annotations"] == 1
    assert len(project.queue()) == 3
    assert project.status.spent == 2

    assert lab.cli("disconnect", project.id).exit_code == 0
    assert project.settings() == before
    assert [task.overlap for task in project.remote().values()] == [3] * 4


@pytest.mark.parametrize(
    "tampering",
    [
        {"show_collab_predictions": False},  # What saving the Annotation page sends. It blanks the version.
        {"sampling": "Sequential sampling", "show_collab_predictions": True},
        {"maximum_annotations": 4},
    ],
)
def test_changed_settings_are_repaired(lab, crew, tampering):
    project = lab.project(3)
    crew[0].submit(project.tasks[0], "cat")
    project.connect()
    settings, queue = project.settings(), project.queue()
    project.change(**tampering)
    assert project.settings() != settings

    project.reconcile()
    assert (project.settings(), project.queue()) == (settings, queue)


def test_deleted_and_duplicated_scores_are_repaired(lab):
    project = lab.project(5).connect()
    queue = project.queue()
    lab.studio.delete_scores(project.id)
    project.reconcile()
    assert (project.settings()["model_version"], project.queue()) == (MODEL_VERSION, queue)

    lab.studio.add_scores(project.id, dict.fromkeys(project.tasks, 0.0))
    lab.ahead = PATROL_REST_SECONDS + 1
    project.reconcile()
    assert [len(task.predictions) for task in project.remote().values()] == [1] * 5
    assert project.queue() == queue


def test_a_new_class_is_followed(lab, crew):
    project = lab.project(2).connect()
    crew[0].submit(project.tasks[0], "cat")
    project.refit()
    project.change(label_config=labeling_config(["bird", "cat", "dog"]))
    crew[0].submit(project.tasks[1], "bird")

    for step in (project.reconcile, project.refit):
        step()
        assert [project.stored(task).label_text for task in project.tasks] == ["cat", "bird"]


def test_an_unsupported_config_stops_repeats_until_it_is_mended(lab, crew):
    project = lab.project(1)
    crew[0].submit(project.tasks[0], "cat")
    project.connect()
    config = project.settings()["label_config"]
    project.change(label_config=config.replace("<Choices ", '<Choices perRegion="true" '))

    with pytest.raises(RelabelError, match="<Choices>"):
        project.reconcile()
    assert project.queue() == []
    assert "<Choices>" in project.status.fault

    project.change(label_config=config)
    project.reconcile()
    assert (project.queue(), project.status.fault, project.status.votes) == (project.tasks, None, 1)


@pytest.mark.parametrize("dies_after", range(1, 6))
def test_a_run_cut_short_after_any_write_is_finished_by_the_next(lab, crew, monkeypatch, dies_after):
    project = lab.project(5, maximum_annotations=2)
    crew[0].submit(project.tasks[0], "cat")
    crew[1].submit(project.tasks[1], "dog")
    lab.listen()
    lab.post("/setup", {"project": project.id, "schema": labeling_config("ab"), "extra_params": {"budget": 9}})
    write, written = lab.client.write, []

    def write_then_die(*call):
        written.append(write(*call))
        if len(written) == dies_after:
            raise StudioError("The reply was lost.")
        return written[-1]

    with monkeypatch.context() as patch, pytest.raises(StudioError, match="lost"):
        patch.setattr(lab.client, "write", write_then_die)
        project.reconcile()
    project.reconcile()

    assert sorted(project.queue()) == project.tasks
    assert all(len(t.predictions) == 1 and t.overlap == len(t.annotations) + 1 for t in project.remote().values())
    assert project.settings()["model_version"] == MODEL_VERSION
    assert lab.cli("disconnect", project.id).exit_code == 0
    assert project.settings()["maximum_annotations"] == 2


def test_an_annotation_that_label_studio_stored_as_it_died_is_found_when_it_is_back(lab, crew, studio_folder):
    project = lab.project(2).connect()
    with lab.services.store.session() as session:
        session.get(Project, project.id).fault = "Nothing answers."
    crew[0].submit(project.tasks[0], "cat")
    with closing(sqlite3.connect(studio_folder / "label_studio.sqlite3", timeout=60)) as theirs, theirs:
        theirs.execute("UPDATE task SET updated_at = '2020-01-01 00:00:00' WHERE id = ?", project.tasks[:1])
    project.reconcile()

    assert project.stored(project.tasks[0]).label_text == "cat"


def test_a_project_of_many_pages_and_batches_is_read_judged_and_scored_whole(lab, crew, monkeypatch):
    lab.studio.page_size = 2
    monkeypatch.setattr("relabel_backend.jobs.read.PAGES_AT_ONCE", 3)
    monkeypatch.setattr("relabel_backend.jobs.rescore.BATCH", 4)
    project = lab.project(6, maximum_annotations=3)
    project.import_votes([{crew[n % 4]: "cat"} for n in range(9)])
    project.connect()
    lab.studio.page_size = 100

    assert (project.status.tasks, project.status.votes) == (15, 9)
    assert [len(task.scores) for task in project.remote().values()] == [1] * 15
    assert project.settings()["model_version"] == MODEL_VERSION
    assert project.queue() == sorted(project.queue(), key=lambda task: project.stored(task).wanted_score)
    assert set(project.tasks[:6]) <= set(project.queue())


def test_a_quiet_project_is_not_read_again(lab, monkeypatch):
    project = lab.project(20).connect()
    pages, task_page = [], lab.studio.task_page
    lab.ahead = 5
    reconcile(lab.services, project.id)
    monkeypatch.setattr(lab.studio, "task_page", lambda *call: pages.append(task_page(*call)) or pages[-1])

    reconcile(lab.services, project.id)

    assert [page.tasks for page in pages] == [[]]


def test_a_deleted_project_is_a_fault_and_its_labels_can_still_be_exported(lab, crew):
    project = lab.project(1)
    crew[0].submit(project.tasks[0], "cat")
    project.connect()
    lab.client.write("DELETE", f"/api/projects/{project.id}/")

    failed = lab.cli("export", project.id)
    assert failed.exit_code == 1
    assert "--stored" in failed.stderr
    assert "has no project" in project.status.fault
    assert f"{project.tasks[0]},cat," in lab.cli("export", project.id, "--stored").stdout
    assert lab.cli("disconnect", project.id).exit_code == 0
