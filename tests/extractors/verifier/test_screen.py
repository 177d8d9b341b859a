"""Sensitive words reach the quarantine and nothing else, whatever a model returns."""

from random import Random
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.verifier import verify
from schemas.reading import Fact, FactKey, Intent, Person, Reading, Sensitive
from tests.extractors.verifier.cases import checked, facts, people, rows


def prompts(verified):
    return [
        (each.topic, each.span.value, each.person and each.person.value)
        for each in verified.claims
        if each.topic
    ]


def outside_the_quarantine(verified):
    return verified.model_copy(update={"claims": [each for each in verified.claims if not each.topic]})


def test_listed_phrases_that_touch_give_one_prompt_though_the_model_saw_none():
    verified = checked("glucose test strips for my mom", "Product test strips For mom Person mom")

    assert prompts(verified) == [("health", "glucose test strips", "mom")]
    assert (verified.intents, people(verified)) == ([], {"mom"})


def test_flag_alone_quarantines_words_that_no_list_holds():
    verified = checked("pillow for my wobbly hip", "Product pillow Feature wobbly Health wobbly hip")

    assert prompts(verified) == [("health", "wobbly hip", None)]
    assert "wobbly" not in outside_the_quarantine(verified).model_dump_json()


def test_flag_that_was_not_typed_raises_no_prompt():
    assert checked("desk lamp", "Product desk lamp Health migraine").claims == []


@pytest.mark.parametrize(
    ("session", "flag"),
    rows("christian dior perfume => christian\ntrue religion jeans => true religion jeans"),
)
def test_harmless_phrase_raises_no_prompt_even_if_flagged(session, flag):
    product = session.split()[-1]

    verified = checked(session, f"Product {product} Religion {flag}")

    assert (verified.claims, verified.intents[0].product.value) == ([], product)


def test_sensitive_fact_keeps_its_key_in_one_claim():
    [claim] = checked("I eat halal", "Said Diet halal Religion halal").claims

    assert (claim.key, claim.topic, claim.stated) == ("diet", "religion", True)


def test_harmless_facts_in_the_same_message_still_count():
    verified = checked(
        "I'm diabetic and need socks, I wear a 10", "Product socks Feature diabetic Said Foot 10"
    )

    assert facts(verified) == {(None, "shoeSize", "10", "stated")}
    assert prompts(verified) == [("health", "diabetic", None)]
    assert verified.intents[0].attributes == []


def test_sensitive_word_is_cut_from_a_persons_label():
    verified = checked("gift for my pregnant sister", "Person pregnant sister")

    assert (people(verified), prompts(verified)) == ({"sister"}, [("pregnancy", "pregnant", "sister")])


def test_negated_mention_raises_no_prompt_and_is_stored_nowhere():
    verified = checked(
        "loose dress, I'm not pregnant", "Product dress Feature not pregnant Said Diet pregnant"
    )

    assert "pregnant" not in verified.model_dump_json()


def test_invented_sensitive_value_is_withheld_from_its_drop():
    [drop] = checked("desk lamp", "Said Own insulin pump").drops

    assert drop.value == "(withheld)"


LISTED = ["insulin", "Diabetes", "pregnant", "HALAL", "gay", "embarazada", "bankruptcy", "wheelchair"]
FLAGGED = "zorbitol"
PLAIN = """I|I have|I wear a|I'm|my|for my|she|is|not|and|,|.|"|wife's|niece|mom|7 year old|size 9|xl|boots
|kindle|case|dog|food|vegan|oily skin|sold|it|only buy|Nike|play tennis|İ|para mi hija|thanks|if|pour mon"""
PHRASES = [*LISTED, FLAGGED, *map(str.strip, PLAIN.split("|"))]


def session_with_any_reading(random):
    session = [" ".join(random.choices(PHRASES, k=random.randint(0, 7))) for _ in range(random.randint(1, 3))]
    words = " ".join(session).split()
    runs = [" ".join(words[at : at + length]) for at in range(len(words)) for length in (1, 1, 2, 3)]
    values = [*runs, "tesla", "insulin pump", f"{FLAGGED} tablets", "", "4"]

    def some(most):
        return random.choices(values, k=random.randint(0, most))

    def some_facts():
        return [
            Fact(key=key, value=value, confidence="stated", retracted=random.random() < 0.2)
            for key in get_args(FactKey)
            for value in some(2)
        ]

    def intent(product):
        details = {field: some(1) for field in ("attributes", "colors", "brands_avoided", "fits")}
        recipient = random.choice(["shopper", "someone_else"])
        return Intent(product=product, for_=recipient, person=random.choice(values), **details)

    return session, Reading(
        intents=[intent(product) for product in some(2)],
        shopper_facts=some_facts(),
        people=[Person(person=label, facts=some_facts()) for label in some(3)],
        sensitive=[Sensitive(topic="health", value=FLAGGED)],
    )


def spans(node):
    if isinstance(node, dict) and "start" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from spans(child)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.integers())
def test_whatever_a_model_returns_only_typed_harmless_words_survive(seed):
    session, reading = session_with_any_reading(Random(seed))

    verified = verify(reading, session, "any")

    for span in spans(verified.model_dump()):
        message, start, end = session[span["message"]], span["start"], span["end"]
        assert span["value"] == " ".join(message[start:end].lower().split()) != ""
        assert not message[start - 1 : start].isalnum()
        assert not message[end : end + 1].isalnum()
    stored = outside_the_quarantine(verified).model_dump_json()
    assert [term for term in [*LISTED, FLAGGED] if term.lower() in stored] == []
