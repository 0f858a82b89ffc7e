"""Small configs and exports, in the shapes that Label Studio writes."""

from hypothesis import settings
from hypothesis import strategies as st

from relabel.formats.config import parse_form

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.sampled_from(["cat", "pet"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["from_name", "value", "choices", "taxonomy", "rating", "selected", "result", "id"]), inner
        )
    ),
    max_leaves=10,
)

PET = '<Choices name="pet" toName="t"><Choice value="cat" alias="c"/><Choice value="dog"/></Choices>'
COLOURS = (
    '<Choices name="colours" toName="t" choice="multiple">'
    '<Choice value="black"/><Choice value="white"/><Choice value="red"/></Choices>'
)
STARS = '<Rating name="stars" toName="t"/>'
BREED = (
    '<Taxonomy name="breed" toName="t" visibleWhen="choice-selected" whenTagName="pet" whenChoiceValue="dog">'
    '<Choice value="Hound" alias="h"><Choice value="Beagle"/></Choice><Choice value="Terrier"/></Taxonomy>'
)
BEST = '<Choices name="best" toName="t" value="$replies"/>'
PAIR = '<Text name="u" value="$other"/><Pairwise name="pair" toName="t,u"/>'


def config(*controls):
    return f'<View><Text name="t" value="$text"/>{"".join(controls)}</View>'


def form_of(*controls):
    return parse_form(config(*controls))


def item(name, **value):
    kind = {"selected": "pairwise"}.get(next(iter(value)), next(iter(value)))
    return {"from_name": name, "to_name": "t", "type": kind, "value": value}


def annotation(who, *result, **fields):
    """A string in `result` is an answer to the question "pet"."""
    items = [item("pet", choices=[each]) if isinstance(each, str) else each for each in result]
    return {"completed_by": who, "result": items} | fields


def task(number, *annotations, **fields):
    return {"id": number, "data": {"text": "an animal"}, "annotations": list(annotations)} | fields
