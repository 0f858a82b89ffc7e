import numpy as np
import pytest
import requests

from relabel.formats.writers import WRITERS
from relabel.simulation.annotators import Team

pytestmark = pytest.mark.both_databases


@pytest.fixture
def project(lab, crew):
    """Two votes on each of 120 tasks, by simulated annotators who are right 85% of the time."""
    rng, classes, project = np.random.default_rng(0), ("cat", "dog", "bird"), lab.project(0, ("cat", "dog", "bird"))
    votes = Team(np.full(4, 0.85), 3).vote(rng.integers(3, size=120), 2, rng)
    cast = [{} for _ in range(120)]
    for task, annotator, label in zip(votes.task, votes.annotator, votes.label, strict=True):
        cast[task][crew[annotator]] = classes[label]
    project.import_votes(cast, ["100% Ünusual_text", *["an animal"] * 119])
    return project.connect(budget=500)


def test_the_forecast_follows_the_policy_without_saving_it(project):
    def forecast(**changes):
        return project.api("POST", "/forecast", changes).json()

    easy, hard = forecast(target=0.86), forecast(target=0.9)
    assert 0 < easy["labels"]["expected"] < hard["labels"]["expected"] < 240
    assert "more labels to reach 90%" in hard["headline"]
    assert "out of reach with this team" in forecast(target=0.999)["headline"]
    assert forecast(target=0.9, budget=241)["falls_short"]
    assert project.status.policy["target"] is None

    project.set_policy(target=0.999)
    assert any("out of reach" in notice for notice in project.status.notices)


def test_the_overview_has_history_confusions_and_the_comparison(project, crew):
    for _ in range(12):
        crew[0].submit(project.served_to(crew[0]), "cat")
        project.reconcile()
    view = project.api("GET").json()

    assert [point["spent"] for point in view["history"]] == [240, 245, 250, 252]
    assert all(cell["label"] != cell["vote"] and 0 < cell["share"] < 0.5 for cell in view["confusions"])
    assert view["confusions"] and view["fixed_overlap"]["overlap"] in (2, 3)
    assert 0.4 < view["agreement"]["label"]["alpha"] < 0.8


def test_tasks_are_searched_filtered_sorted_and_paged(project):
    def found(**search):
        return project.api("GET", "/tasks", **search).json()

    assert [row["task"] for row in found(q="% üNUSUAL_")["tasks"]] == project.tasks[:1]
    assert found(q="an_animal")["total"] == found(q="' OR 1=1 --")["total"] == 0
    assert [row["task"] for row in found(q=f"#{project.tasks[7]}")["tasks"]] == [project.tasks[7]]
    assert [row["task"] for page in (1, 2, 3) for row in found(page=page)["tasks"]] == project.tasks
    confidence = [row["confidence"] for row in found(sort="confidence")["tasks"]]
    assert confidence == sorted(confidence) != [row["confidence"] for row in found()["tasks"]]
    project.set_policy(budget=243)
    for name, counts in (("reason", project.status.reasons), ("state", project.status.states)):
        assert {value: found(**{name: value})["total"] for value in counts} == counts
    assert project.api("GET", "/tasks", sort="id; DROP").json()["fields"].keys() == {"sort"}


def test_policy_changes_are_checked_and_kept(project):
    bad = project.api("PATCH", "/policy", {"target": 98, "budget": 0})
    assert (bad.status_code, bad.json()["fields"].keys()) == (400, {"target", "budget"})

    history = project.api("PATCH", "/policy", {"cost_per_label": 0.25}).json()["history"]
    assert [(change["source"], change["values"]) for change in history] == [
        ("API", {"cost_per_label": [None, 0.25]}),
        ("test", {"budget": [None, 500]}),
    ]


def test_every_format_downloads(project):
    replies = {kind: project.api("GET", "/export", format=kind, stored=1) for kind in WRITERS}

    assert all(
        reply.ok and WRITERS[kind].suffix in reply.headers["Content-Disposition"] for kind, reply in replies.items()
    )
    assert len(replies["json"].json()) == len(replies["label-studio"].json()) == 120
    assert "Choose one of" in project.api("GET", "/export", format="pdf").json()["error"]


def test_the_list_has_every_project_of_label_studio_and_connects_one(lab):
    lab.listen()
    project = lab.project(2)

    def mode():
        listed = requests.get(f"{lab.url}/api/projects", auth=("", lab.services.credentials.secret), timeout=60).json()
        return next(entry["mode"] for entry in listed["projects"] if entry["id"] == project.id)

    assert mode() == "not connected"
    assert project.api("POST", "/connect", {"budget": 5}).json()["changed_settings"]
    assert (mode(), project.status.budget) == ("connected", 5)
    assert project.api("POST", "/disconnect").json()["mode"] == "disconnected"
