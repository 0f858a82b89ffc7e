import pytest

from relabel.policy import Tally
from relabel_backend.jobs import refit
from relabel_backend.store.models import Fit, Project

NOW = 10_000.0


def project(changes=0, votes=100, last_vote=NOW, asked=0.0, **fit):
    fit = {"started_at": NOW - 101, "finished_at": NOW - 100, "revision": 0} | fit
    stored = Project(is_synced=True, revision=changes, newest_seen_at=last_vote, refit_asked_at=asked, fit=Fit(**fit))
    stored.tally = Tally(tasks=100, votes=votes)
    return stored


@pytest.mark.parametrize(
    ("stored", "due"),
    [
        (project(), False),
        (project(finished_at=None), True),
        (project(asked=NOW), True),
        (project(changes=3), False),
        (project(changes=3, last_vote=NOW - 30), True),
        (project(changes=10), True),
        (project(changes=10, votes=100_000), False),
        (project(changes=50, started_at=NOW - 500), False),
        (project(changes=50, error="failed", attempted_at=NOW - 5), False),
        (project(changes=50, error="failed", attempted_at=NOW - 90), True),
        (project(error="failed", attempted_at=NOW - 5, asked=NOW), True),
    ],
)
def test_a_refit_is_due_when_enough_is_new(stored, due):
    assert refit.refit_is_due(stored, NOW) == due


def test_an_error_from_during_a_refit_that_succeeded_is_cleared_by_the_retry(lab):
    project = lab.project(1).connect()
    project.refit()
    refit.note_crash(lab.services.store, project.id, lab.services.clock())
    assert project.status.fit.state == "failed"
    project.refit()
    assert project.status.fit.state == "finished"


def test_a_project_without_annotations_has_nothing_to_learn_from(lab):
    empty = lab.project(5).connect()
    empty.refit()

    assert (empty.status.fit.state, empty.status.states) == ("finished", {"unlabeled": 5})
    assert "nothing to learn from yet" in lab.cli("status", empty.id).stdout


def test_a_failed_refit_says_why_and_the_last_fit_stays(lab, crew, monkeypatch):
    stored = lab.project(1).connect()
    finished = stored.status.fit.finished_at
    crew[0].submit(stored.tasks[0], "cat")
    monkeypatch.setattr(refit.questions, "refit", lambda *_, **__: [][0])
    stored.refit()

    assert (stored.status.fit.state, stored.status.fit.finished_at) == ("failed", finished)
    assert "IndexError" in lab.cli("status", stored.id).stdout
    assert stored.stored(stored.tasks[0]).label_text == "cat"
