import pytest
from hypothesis import given
from hypothesis import strategies as st

from relabel.errors import RelabelError
from relabel.formats.config import parse_form
from tests.engine.formats.samples import BEST, BREED, COLOURS, PAIR, PET, STARS, any_json, config, form_of, seeded

YES_NO = '<Choice value="yes"/><Choice value="no"/>'


def test_every_kind_of_question_has_its_options():
    form = form_of(PET, COLOURS, STARS, BREED, PAIR)
    assert [(q.name, q.kind, q.multiple, q.options) for q in form.questions] == [
        ("pet", "choices", False, ("cat", "dog")),
        ("colours", "choices", True, ("black", "white", "red")),
        ("stars", "rating", False, ("1", "2", "3", "4", "5")),
        ("breed", "taxonomy", True, ("Hound", "Hound / Beagle", "Terrier")),
        ("pair", "pairwise", False, ("left", "right")),
    ]


def test_forms_are_equal_unless_something_that_matters_differs():
    assert form_of(PET) == form_of(PET, '<Header value="Be quick"/>')
    assert form_of(PET) != form_of(PET.replace("dog", "fox"))


def test_options_come_from_the_task():
    question = form_of(BEST).questions[0]
    assert question.options_for({"replies": [{"value": "a"}, {"value": 2}, "junk", {"value": "a"}]}) == ("a", "2")
    assert question.options_for({}) == ()


@pytest.mark.parametrize(
    "control",
    [
        '<Labels name="x" toName="t"><Label value="a"/></Labels>',
        '<TextArea name="x" toName="t"/>',
        f'<Choices name="x" toName="t" perRegion="true">{YES_NO}</Choices>',
        '<Taxonomy name="x" toName="t" apiUrl="$tree"/>',
        '<Rating name="x" toName="t" maxRating="many"/>',
    ],
)
def test_a_control_that_is_left_out_is_named_and_the_rest_is_kept(control):
    form = form_of(PET, control)
    assert list(form.by_name) == ["pet"]
    assert "'x'" in form.notice
    with pytest.raises(RelabelError, match=r"'x'.*<Choices>"):
        form_of(control)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("<View></View>", "no control"),
        ("<View>", "not plain XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>', "not plain XML"),
        ("<View>" * 3000 + "</View>" * 3000, "deep"),
        (" " * 2_000_001, "limit"),
    ],
    ids=range(6),
)
def test_an_unusable_config_says_what_is_needed(text, cause):
    with pytest.raises(RelabelError, match=f"{cause}.*<Choices>"):
        parse_form(text)


def test_the_classifier_sees_only_what_annotators_see():
    form = form_of(
        PET,
        '<Header value="By $post.authors[0]"/><Table name="facts" value="$facts"/><Image name="i" value="$photo"/>',
        '<View style="display: none"><Text name="a" value="$truth"/><Image name="j" value="$mask"/></View>',
        '<Style>.off { display:none }</Style><View className="off"><Text name="b" value="$hint"/></View>',
        '<Text name="c" value="$link" valueType="url"/>',
    )
    data = {"text": "hi", "post": {"authors": ["Z"], "likes": 3}, "facts": {"legs": 4}, "photo": "p.png"}
    data |= {"truth": "cat", "hint": "cat", "mask": "cat.png", "link": "cat.txt", "answer": "cat"}
    for source in (data, form.kept(data)):
        assert form.shown(source) == {"text": "hi", "post.authors[0]": "Z", "facts.legs": 4}
        assert form.media(source) == [("image", "p.png")]
    assert "answer" not in form.kept(data)


@pytest.mark.parametrize(
    ("attributes", "shown_after"),
    [
        ('visibleWhen="choice-selected" whenTagName="pet" whenChoiceValue="cat"', ["cat"]),
        ('visibleWhen="choice-selected" whenTagName="pet" whenChoiceValue="c,dog"', ["cat", "dog"]),
        ('visibleWhen="choice-unselected" whenTagName="pet" whenChoiceValue="cat"', ["dog", None]),
        ('visibleWhen="choice-selected"', ["cat", "dog"]),
        ('whenChoiceValue="dog"', ["dog"]),
        ('visibleWhen="region-selected"', ["cat", "dog", None]),
    ],
)
def test_a_question_shows_only_after_its_trigger(attributes, shown_after):
    form = form_of(PET, f"<View {attributes}>{STARS}</View>")
    assert [pet for pet in ("cat", "dog", None) if len(form.asked({"pet": pet} if pet else {}, {})) == 2] == shown_after


def test_a_hidden_question_triggers_nothing():
    form = form_of(PET, BREED, f'<View visibleWhen="choice-selected" whenTagName="breed">{STARS}</View>')
    assert len(form.asked({"pet": "dog", "breed": ["Terrier"]}, {})) == 3
    assert len(form.asked({"pet": "cat", "breed": ["Terrier"]}, {})) == 1


names = st.sampled_from(["name", "toName", "value", "alias", "visibleWhen", "whenTagName", "maxRating", "choice"])
values = st.sampled_from(["", "a", "pet", "$a", "$a[1].b", "3", "-1", "\N{SUPERSCRIPT TWO}", "choice-selected"])
tags = st.recursive(
    st.just(""),
    lambda inner: st.builds(
        lambda tag, attributes, children: "<{0} {1}>{2}</{0}>".format(
            tag, " ".join(f'{name}="{value}"' for name, value in attributes.items()), "".join(children)
        ),
        st.sampled_from(["View", "Choices", "Choice", "Taxonomy", "Rating", "Text", "Image"]),
        st.dictionaries(names, values),
        st.lists(inner, max_size=3),
    ),
)


@seeded
@given(tags, any_json)
def test_what_is_kept_of_any_task_serves_any_config_as_the_whole_does(extra, value):
    form, data = parse_form(config(PET, extra)), {"a": value, "text": "x", "unseen": 1}
    kept = form.kept(data)
    assert repr((form.shown(kept), form.media(kept))) == repr((form.shown(data), form.media(data)))
    assert all(question.options_for(kept) == question.options_for(data) for question in form.questions)
