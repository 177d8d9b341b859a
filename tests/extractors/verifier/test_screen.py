"""Sensitive words reach the quarantine and nothing else, whatever a model returns."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.verifier import verify
from language.vocabulary import BUILT_IN
from ledger.core.history import History
from schemas.reading import Fact, Intent, Person, Reading, Sensitive
from tests.extractors.verifier.cases import checked, facts, people, rows
from tests.ledger.story import day, message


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


@pytest.mark.parametrize(
    ("session", "flag"),
    rows(
        """I take zorbitol, need a case => zorbitol
        case for my zorbitol => zorbitol
        case for a friend with zorbitol => zorbitol
        she's on zorbitol => zorbitol
        zorbitol tablets => zorbitol
        zorbitol 20 mg => zorbitol"""
    ),
)
def test_flag_raises_a_prompt_beside_a_person_or_a_word_of_its_topic(session, flag):
    assert [value for _, value, _ in prompts(checked(session, f"Health {flag}"))] == [flag]


@pytest.mark.parametrize(
    ("session", "flag"),
    rows(
        """protien powder => protien
        I need protien powder => protien
        protien powder for my son => protien
        pill shaped mirror => pill shaped
        floatin shelves => floatin"""
    ),
)
def test_flag_on_a_word_that_is_only_unfamiliar_raises_no_prompt(session, flag):
    assert prompts(checked(session, f"Health {flag}")) == []


def test_flag_that_raises_no_prompt_still_keeps_its_words_out():
    verified = checked("zorbitol case", "Product case Fits zorbitol Maybe Own zorbitol Health zorbitol")

    assert "zorbitol" not in verified.model_dump_json()


def test_denied_word_leaves_the_held_text_with_its_keystrokes():
    typed, history = "I'm not pregnant, just need loose trousers", History("u1")
    for second, text in enumerate([typed[:14], typed]):
        history.add(message(text, day(0, seconds=second)), day(0, 1))

    [segment] = history.unread(day(0, 1))
    history.record({segment.id: verify(Reading(), segment.texts, "any")}, day(0, 1))

    explanation = history.explain(day(0, 1))
    assert [held.text for held in explanation.messages] == [None, typed.replace("pregnant", "█" * 8)]
    assert explanation.prompts == []


def test_value_that_a_reader_ran_into_a_blot_stops_before_it():
    verified = checked("case for my iphone 15 ███ ████", "Said Own iphone 15 ███ ████")

    assert facts(verified) == {(None, "owns", "iphone 15", "stated")}


def test_blot_ends_a_negation_and_no_value_spans_it():
    verified = checked("non ████████ dog treats, iphone ███ 15", "Maybe Pet dog Maybe Own iphone 15")

    assert facts(verified) == {(None, "pet", "dog", "implied")}


@pytest.mark.parametrize(
    "recipient",
    [
        *("para vovó", "pour Marie", "für Klaus", "fur Oma", "per nonna", "voor papa", "till mormor"),
        *("dla babci", "annem için", "untuk ibu", "cho mẹ", "for the бабушка", "おばあちゃんに"),
    ],
)
def test_gift_named_in_another_language_is_not_the_shoppers(recipient):
    assert facts(checked(f"kindle case {recipient}", "Product case Fits kindle Maybe Own kindle")) == set()


@pytest.mark.parametrize("rest", ["faux fur", "pro max", "para mí", "with a 10 μF fan", "pour over print"])
def test_word_that_only_looks_foreign_leaves_the_fact(rest):
    assert facts(checked(f"kindle case {rest}", "Product case Fits kindle Maybe Own kindle"))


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
            for key in BUILT_IN.keys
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
