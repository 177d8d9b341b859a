import json
from datetime import datetime
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot.memory.planner import plan
from ledger.core.ids import fact_id
from schemas.profile import Profile

VECTORS = json.loads((files("copilot.memory") / "vectors/planner.json").read_text("utf-8"))
NOW = datetime.fromisoformat(VECTORS["now"])
PROFILES = {name: Profile.model_validate(profile) for name, profile in VECTORS["profiles"].items()}
FULL = PROFILES["full"]

OWN_VALUES = {
    "phone case": ["pixel 8", "galaxy s24", "iphone 12"],
    "running shoes": ["size 11", "10.5", "eu 44"],
    "hoodie": ["xl", "size small"],
    "moisturizer": ["dry skin", "sensitive skin"],
    "shampoo": ["straight hair"],
    "snacks": ["keto", "gluten free"],
}
chatter = st.lists(
    st.sampled_from(["hi", "in black", "something cheaper", "under $30", "thanks"]), max_size=3
)
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


@pytest.mark.parametrize(
    "case", VECTORS["cases"], ids=lambda case: " > ".join([*case["conversation"], case["query"]])
)
def test_search_gets_the_hints_of_its_published_vector(case):
    planned = plan(PROFILES.get(case["profile"]), case["query"], case["conversation"], now=NOW)
    assert [{"key": hint.key, "value": hint.value} for hint in planned.hints] == case["hints"]
    assert planned.withheld == case["withheld"]


@pytest.mark.parametrize(("profile", "query"), [("full", "phone case"), ("brands", "cordless drill")])
def test_hint_carries_the_id_by_which_it_can_be_forgotten(profile, query):
    [hint] = plan(PROFILES[profile], query, now=NOW).hints
    assert hint.fact_id == fact_id("u42", None, hint.key, hint.value)


@quick
@given(st.data(), st.sampled_from(list(OWN_VALUES)), chatter, chatter)
def test_a_typed_value_wins_wherever_it_stands(data, product, before, between):
    value = data.draw(st.sampled_from(OWN_VALUES[product]))
    ways = [
        [f"{value} {product}"],
        [f"{product}, {value}"],
        [value, *between, product],
        [product, *between, value],
    ]
    *earlier, query = before + data.draw(st.sampled_from(ways))
    assert plan(FULL, product, before + between, now=NOW).hints
    assert plan(FULL, query, earlier, now=NOW).hints == []


@quick
@given(
    st.sampled_from(list(OWN_VALUES)),
    st.sampled_from(
        ["for my aunt", "a gift", "para mi hijo", "for Thandiwe", "he wants it", "for a 6 yr old"]
    ),
    chatter,
    st.integers(0, 4),
)
def test_another_person_anywhere_in_the_conversation_withholds_everything(product, other, rest, place):
    messages = [product, *rest]
    messages.insert(place, other)
    assert plan(FULL, messages[-1], messages[:-1], now=NOW).withheld == ["someone_else"]


_PIECES = [
    "for",
    "my",
    "para",
    "mi",
    "'s",
    "and",
    ",",
    "case",
    "phone",
    "boots",
    "new",
    "9",
    "$",
    "²",
    "a",
    "have",
]


@quick
@given(
    st.lists(
        st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=6).map(" ".join),
        min_size=1,
        max_size=3,
    )
)
def test_any_text_gives_only_active_facts_or_a_reason(messages):
    planned = plan(FULL, messages[-1], messages[:-1], now=NOW)
    assert {hint.fact_id for hint in planned.hints} <= {fact.id for fact in FULL.ledger.facts}
    assert planned.hints or planned.withheld
