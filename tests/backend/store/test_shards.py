"""A project that is too large for one fit, made so by a lower limit."""

import numpy as np
import pytest

from relabel_backend.jobs import rescore
from relabel_backend.manager.export import export
from relabel_backend.store import shards
from relabel_backend.store.models import Project

pytestmark = pytest.mark.both_databases

TEXTS = {"cat": "it purrs and meows", "dog": "it barks and fetches"}


@pytest.fixture
def project(lab, crew):
    """Of 150 tasks, every fifth has a tie that only its text can break, and 30 more have no vote."""
    project, truth = lab.project(0), ["cat", "dog"] * 75
    votes = [{crew[n % 4]: label, crew[(n + 1) % 4]: label} for n, label in enumerate(truth)]
    votes[::5] = [dict(zip(cast, TEXTS, strict=True)) for cast in votes[::5]]
    project.truth = dict(zip(project.import_votes(votes, [TEXTS[label] for label in truth]), truth, strict=True))
    project.add_tasks(30)
    return project.connect(paused=True)


@pytest.mark.parametrize(("limit", "sizes"), [(180, [180]), (160, [90, 90]), (60, [60, 60, 60])])
def test_shards_hold_every_task_once_and_share_the_votes_evenly(lab, project, monkeypatch, limit, sizes):
    monkeypatch.setattr(shards, "MAX_TASKS", limit)
    with lab.services.store.session() as session:
        found = shards.Shards.of(session, session.get(Project, project.id))
    assert list(map(len, found.all)) == sizes
    assert sorted(np.concatenate(found.all)) == list(range(1, 181))
    assert {np.count_nonzero(keys <= 150) for keys in found.voted} == {150 // len(sizes)}


def test_tasks_without_a_vote_only_fill_up_a_shard(lab, project, monkeypatch):
    project.add_tasks(300)
    project.reconcile()
    monkeypatch.setattr(shards, "MAX_TASKS", 200)
    with lab.services.store.session() as session:
        found = shards.Shards.of(session, session.get(Project, project.id))
    assert (list(map(len, found.voted)), list(map(len, found.others))) == ([200], [140, 140])
    assert set(found.voted[0]) >= set(range(1, 151))


def test_every_shard_has_its_classifier_and_counts_are_of_the_whole(lab, crew, project, monkeypatch):
    monkeypatch.setattr(shards, "MAX_TASKS", 60)
    monkeypatch.setattr(rescore, "OUTDATE_AT_ONCE", 40)
    before = {task: project.stored(task).confidence for task in project.truth}
    crew[3].submit(project.tasks[1], "dog")
    project.refit()

    status, table = project.status, export(lab.services, project.id).table
    assert {task: project.stored(task).label_text for task in project.truth} == project.truth
    assert all(project.stored(task).confidence != confidence for task, confidence in list(before.items())[::5])
    assert status.fit.n_votes == sum(member.n_labels for member in status.annotators) == 301
    assert table["task"].tolist() == project.tasks
    assert table["label"].dropna().tolist() == list(project.truth.values())
