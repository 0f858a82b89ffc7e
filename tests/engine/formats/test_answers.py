import pytest
from hypothesis import given
from hypothesis import strategies as st

from relabel.errors import RelabelError
from relabel.formats.annotations import Annotation, Role
from relabel.formats.answers import check_answer, read_answers, read_prediction, to_result
from relabel.formats.form import answer_text
from tests.engine.formats.samples import (
    BEST,
    BREED,
    COLOURS,
    PAIR,
    PET,
    STARS,
    annotation,
    any_json,
    form_of,
    item,
    seeded,
)

FORM = form_of(PET, COLOURS, STARS, BREED, BEST, PAIR)
DATA = {"replies": [{"value": "Yes", "alias": "y"}, {"value": "No"}]}


def read(*annotations, form=FORM):
    times = [dict.fromkeys(("created_at", "updated_at"), f"2026-01-0{n}T00:00:00Z") for n in range(1, 10)]
    models = [Annotation.model_validate({"id": n} | times[n] | each) for n, each in enumerate(annotations)]
    answers = read_answers(models, form, DATA)
    return [answers[n] for n in range(len(models))]


def test_every_kind_is_read_through_its_aliases():
    result = [
        item("colours", choices=["white", "black"]),
        item("stars", rating=4.0),
        item("breed", taxonomy=[["h", "Beagle"]]),
        item("best", choices=["y"]),
        item("pair", selected="left"),
    ]
    answer = {"colours": ["black", "white"], "stars": "4", "breed": ["Hound / Beagle"], "best": "Yes", "pair": "left"}
    assert read(annotation(1, "dog", *result)) == [(Role.VOTE, {"pet": "dog"} | answer)]


def test_only_an_annotators_latest_answer_is_a_vote():
    annotations = [
        annotation(7, "dog"),
        annotation({"id": 7}, "c"),
        annotation(7, "dog", was_cancelled=True),
        annotation(7),
        annotation(8, "fox"),
        annotation(9, item("pet", choices=["c", "dog"])),
    ]
    assert read(*annotations, form=form_of(PET)) == [
        (Role.REPLACED, {"pet": "dog"}),
        (Role.VOTE, {"pet": "cat"}),
        (Role.SKIP, None),
        (Role.EMPTY, None),
        (Role.UNKNOWN_CLASS, None),
        (Role.SEVERAL_CHOICES, None),
    ]


def test_no_tick_means_none_from_a_person_and_nothing_from_a_model():
    assert read(annotation(1, "cat")) == [(Role.VOTE, {"pet": "cat", "colours": []})]
    assert read_prediction([item("pet", choices=["cat"])], FORM, DATA) == {"pet": "cat"}


def test_hidden_questions_regions_and_unknown_options_cost_only_their_own_answer():
    extra = (
        item("breed", taxonomy=[["Terrier"]]),
        item("stars", rating=2, start=0, end=3),
        item("colours", choices=["x"]),
    )
    assert read(annotation(1, "cat", *extra)) == [(Role.VOTE, {"pet": "cat"})]


@pytest.mark.parametrize(
    ("submitted", "cause"),
    [
        ({"pet": "fox"}, "Choose from: cat, dog"),
        ({"pet": ["cat", "dog"]}, "only one"),
        ({"size": "big"}, "no question 'size'"),
        ({"pet": ""}, "has no answer"),
        ({"best": "Maybe"}, "Yes, No"),
    ],
)
def test_an_experts_mistake_is_named(submitted, cause):
    with pytest.raises(RelabelError, match=cause):
        check_answer(submitted, FORM, DATA)


def test_an_answer_reads_as_text():
    assert answer_text({"pet": "cat"}) == "cat"
    assert answer_text({"pet": "cat", "colours": ["black", "red"], "breed": []}) == (
        "pet: cat; colours: black, red; breed: (none)"
    )


def any_value(question):
    options = st.sampled_from(question.options_for(DATA))
    return st.lists(options, unique=True) if question.multiple else options


@seeded
@given(st.fixed_dictionaries({question.name: any_value(question) for question in FORM.questions}))
def test_an_answer_survives_the_trip_through_a_result(submitted):
    answer = check_answer(submitted, FORM, DATA)
    assert read(annotation(1, *to_result(answer, FORM, DATA))) == [(Role.VOTE, answer)]


@seeded
@given(any_json | st.builds(lambda value: [{"from_name": "pet", "value": {"choices": value}}], any_json))
def test_any_json_as_a_result_is_a_valid_vote_or_none(result):
    [(role, answer)] = read({"result": result})
    assert answer == check_answer(answer, FORM, DATA) if role == Role.VOTE else answer is None
