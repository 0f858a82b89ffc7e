"""Projects that ask more than one single choice, and what else the classifier may learn from."""

import csv
import io

import pytest

from relabel.policy import Reason
from relabel_backend.demo.people import answer, import_tasks
from relabel_backend.settings import Settings

CONFIG = """<View><Text name="text" value="$text"/>
<Choices name="animal" toName="text"><Choice value="cat" alias="c"/><Choice value="dog"/></Choices>
<Choices name="breed" toName="text" value="$breeds"
  visibleWhen="choice-selected" whenTagName="animal" whenChoiceValue="dog"/>
<Choices name="colours" toName="text" choice="multiple"><Choice value="black"/><Choice value="white"/></Choices>
<Rating name="stars" toName="text"/>
<Labels name="spans" toName="text"><Label value="name"/></Labels></View>"""


def result(stars, **choices):
    values = {name: ("choices", picked) for name, picked in choices.items()} | {"stars": ("rating", stars)}
    return [{"from_name": n, "to_name": "text", "type": kind, "value": {kind: v}} for n, (kind, v) in values.items()]


def test_a_task_is_asked_again_for_any_of_its_questions(lab, crew):
    lab.listen()
    project = lab.project(0, config=CONFIG)
    cat = result(5, animal=["c"], colours=["black", "white"])
    dog = result(2, animal=["dog"], breed=["pug"], colours=["white"])
    other_breed = result(2, animal=["dog"], breed=["collie"], colours=["white"])
    data = {"text": "an animal", "breeds": [{"value": "pug"}, {"value": "collie"}]}
    tasks = [
        {
            "data": data,
            "annotations": [{"result": r, "completed_by": who.id} for who, r in zip(crew, results, strict=False)],
        }
        for results in [[cat] * 4, [dog] * 4, [other_breed] * 4] * 8 + [[dog, other_breed]]
    ]
    first, *_, disputed = import_tasks(lab.client, project.id, tasks)

    assert "Left out <Labels> 'spans'" in lab.cli("connect", project.id).stdout
    assert project.stored(first).label == {"animal": "cat", "colours": ["black", "white"], "stars": "5"}
    assert project.served_to(crew[2]) == disputed
    crew[2].annotate(disputed, result=other_breed)

    rows = {int(row["task"]): row for row in csv.DictReader(io.StringIO(lab.cli("export", project.id).stdout))}
    assert (rows[disputed]["breed.label"], rows[first]["breed.state"]) == ("collie", "not asked")
    ruling = {"animal": "dog", "breed": "pug", "colours": ["white", "black"], "stars": "1"}
    assert project.api("PUT", f"/tasks/{disputed}/ruling", ruling).ok
    project.refit()
    assert (project.stored(disputed).label["breed"], project.stored(disputed).reason) == ("pug", Reason.EXPERT)
    assert project.api("GET").json()["agreement"].keys() == {"animal", "breed", "colours", "stars"}


def test_another_models_predictions_are_evidence_only_on_request_and_never_a_label(lab, crew):
    project = lab.project(0)

    def task(predicted, *voted):
        return {
            "data": {"text": "an animal"},
            "predictions": [{"result": answer(predicted), "model_version": "llm"}],
            "annotations": [{"result": answer(v), "completed_by": who.id} for who, v in zip(crew, voted, strict=False)],
        }

    known = [task(label, label, label, label) for label in ("cat", "dog") * 12]
    *_, tied, untouched = import_tasks(lab.client, project.id, [*known, task("dog", "cat", "dog"), task("dog")])
    project.connect(prelabels="hide")
    assert project.stored(tied).confidence == pytest.approx(0.5, abs=0.1)

    project.set_policy(use_predictions=True)
    project.refit()
    assert (project.stored(tied).label_text, project.stored(tied).n_votes) == ("dog", 2)
    assert project.stored(tied).confidence > 0.8
    assert (project.stored(untouched).label, project.status.spent) == (None, 74)
    assert "llm (a model)" in lab.cli("status", project.id).stdout


def test_embeddings_reach_the_refit_and_are_cached(lab, crew, text_model_name):
    project = lab.project(0, classes=("food", "sport"))
    food = "pizza sushi pasta burger salad soup cheese bread taco steak cake rice curry noodles pancake sandwich"
    sport = "tennis soccer hockey rugby golf boxing cricket baseball skiing rowing judo cycling karate volleyball"
    votes = [dict.fromkeys(crew[:2], "food")] * 16 + [dict.fromkeys(crew[:2], "sport")] * 14
    tie = {crew[0]: "food", crew[1]: "sport"}
    *_, lasagna, archery = project.import_votes([*votes, tie, tie], f"{food} {sport} lasagna archery".split())
    lab.services.settings = lab.services.store.settings = Settings.of(lab.env | {"RELABEL_TEXT_MODEL": text_model_name})
    project.connect()
    project.refit()

    assert [project.stored(task).label_text for task in (lasagna, archery)] == ["food", "sport"]
    assert min(project.stored(task).confidence for task in (lasagna, archery)) > 0.75
    assert any(path.is_file() for path in (lab.services.settings.data_dir / "embeddings").rglob("*"))
