import numpy as np
import pytest

from relabel.policy import Reason

pytestmark = pytest.mark.both_databases


def member(project, annotator):
    return next(row for row in project.api("GET", "/annotators").json()["annotators"] if row["id"] == annotator.id)


def test_someone_who_guesses_is_flagged_and_nobody_else(lab, crew):
    rng, project = np.random.default_rng(0), lab.project(0)
    truth = rng.choice(["cat", "dog"], 400).tolist()
    project.import_votes(
        [dict.fromkeys(crew[:3], label) | {crew[3]: str(rng.choice(["cat", "dog"]))} for label in truth]
    )
    project.connect()

    assert [member(project, annotator)["flag"] for annotator in crew[:3]] == [None] * 3
    guesser = member(project, crew[3])
    assert guesser["flag"]["kind"] == "guessing"
    assert guesser["lower"] < 0.55 and len(guesser["trend"]) > 1
    assert {(cell["label"], cell["vote"]) for cell in guesser["confusions"]} == {("cat", "dog"), ("dog", "cat")}
    assert any(f"{crew[3].email} seems to be guessing" in notice for notice in project.status.notices)


def test_excluding_drops_votes_asks_again_counts_their_spending_and_can_be_undone(lab, crew):
    a, b = crew[:2]
    project = lab.project(0)
    theirs, others = project.import_votes([{a: "dog"}, {b: "cat"}])
    project.connect(budget=10, max_labels=1)
    assert project.queue() == []

    project.api("PATCH", f"/annotators/{a.id}", {"excluded": True})
    project.refit()
    assert (project.stored(theirs).label, project.stored(theirs).reason) == (None, Reason.FIRST_LABEL)
    assert project.work_off([b]) == [theirs]
    assert f"{theirs},cat," in project.api("GET", "/export").text

    a.submit(others, "dog")
    project.reconcile()
    assert (member(project, a)["spent_since_excluded"], member(project, a)["n_labels"]) == (1, 1)
    assert any("Only Label Studio can stop them" in notice for notice in project.status.notices)
    assert (project.status.votes, project.status.spent) == (2, 4)

    project.api("PATCH", f"/annotators/{a.id}", {"excluded": False})
    project.reconcile()
    assert project.status.votes == 4
