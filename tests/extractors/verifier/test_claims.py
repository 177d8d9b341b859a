"""What the ledger relies on in a claim, and the faults that other memory systems are known for."""

import pytest

from extractors.prompted.form import parse
from extractors.verifier import VERSION, verify
from schemas.reading import Fact, Reading
from tests.extractors.verifier.cases import checked, facts, people


def test_span_indexes_the_original_where_lower_case_is_longer():
    message = "İİİ ẞ case for my  Pixel\u00a08"

    [claim] = verify(parse("Said Own pixel 8"), [message], "scripted").claims

    assert message[claim.span.start : claim.span.end] == "Pixel\u00a08"
    assert claim.span.value == "pixel 8"


@pytest.mark.parametrize(
    ("typed", "value", "kept"),
    [
        ("macbook pro FVFXC123JK7L", "macbook pro fvfxc123jk7l", "macbook pro"),
        ("kindle G000PP1234567890", "kindle g000pp1234567890", "kindle"),
        ("iphone 13 555-0134", "iphone 13 555-0134", "iphone 13"),
        ("civic vin █████████████████", "civic vin", "civic"),
        ("dyson v8 s/n: ████████", "dyson v8 s/n", "dyson v8"),
        ("honda passport ███████", "honda passport", "honda passport"),
        ("samsung QN65Q80CAFXZA", "samsung qn65q80cafxza", "samsung qn65q80cafxza"),
        ("hp pavilion 15-eg0025nr", "hp pavilion 15-eg0025nr", "hp pavilion 15-eg0025nr"),
        ("apple iphone14promax", "apple iphone14promax", "apple iphone14promax"),
    ],
)
def test_things_name_ends_before_a_serial_number_or_its_label(typed, value, kept):
    [claim] = checked(f"cover for my {typed}", f"Said Own {value}").claims

    assert claim.span.value == kept


def test_span_is_the_occurrence_that_supports_the_claim():
    message = "my son wears 9 pairs of socks but I wear a 9"

    [claim] = checked(message, "Said Foot 9").claims

    assert claim.span.start == message.rindex("9")


def test_each_supporting_message_gives_one_claim():
    verified = checked("case for my kindle, a kindle case // red // kindle charger", "Said Own kindle")

    assert [(each.span.message, each.stated, each.standalone) for each in verified.claims] == [
        (0, True, True),
        (2, False, False),
    ]


def test_fact_that_leans_on_an_earlier_message_is_not_standalone():
    person, size = checked("boots for my niece // she takes a 4", "Person niece Said Foot 4").claims

    assert (person.key, person.span, person.standalone) == ("person", person.person, True)
    assert (size.person, size.span.message, size.standalone) == (person.span, 1, False)


def test_statement_keeps_its_span_when_a_later_message_retracts_it():
    verified = checked("case for my kindle // I sold my kindle", "Said Own kindle Former Own kindle")

    assert [(each.span.message, each.retracted) for each in verified.claims] == [(0, False), (1, True)]


@pytest.mark.parametrize(
    ("session", "reply", "value"),
    [
        ("I wear size 9 shoes", "Said Foot size 9", "9"),
        ("I have oily skin", "Said Skin oily skin", "oily"),
        ("case for my Kindle", "Said Own my kindle", "kindle"),
        ("gift for my mom", "Person my mom", "mom"),
    ],
)
def test_words_copied_along_with_a_value_are_cut(session, reply, value):
    assert [claim.span.value for claim in checked(session, reply).claims] == [value]


def test_recipients_age_is_a_stated_household_fact():
    verified = checked("bike for my 7-year-old son", "Product bike For son")

    assert people(verified) == {"7-year-old son"}
    assert facts(verified) == {("7-year-old son", "household", "7-year-old", "stated")}


def test_invented_profile_is_dropped_with_reasons():
    verified = checked("desk lamp // ok cheers", "Product desk lamp Feature men Said Foot 9")

    assert [(each.product.value, each.attributes) for each in verified.intents] == [("desk lamp", [])]
    assert verified.claims == []
    assert [(drop.rule, drop.value, drop.reason, drop.message) for drop in verified.drops] == [
        ("typed", "men", "it was not typed", None),
        ("typed", "9", "it was not typed", None),
    ]


def test_nieces_size_does_not_become_the_shoppers():
    assert checked("rain boots for my niece, she takes a 4", "Said Foot 4").claims == []


def test_swapped_sizes_are_both_dropped():
    verified = checked("I wear a medium, my brother wears XL", "Said Wear xl Person brother Said Wear medium")

    assert facts(verified) == set()
    assert [drop.rule for drop in verified.drops] == ["subject", "subject"]


def test_translated_person_is_dropped():
    assert checked("botas para mi hija, talla 30", "Person daughter Maybe Foot 30").claims == []


@pytest.mark.parametrize("session", [[], [""], ["???", " "]])
@pytest.mark.parametrize("value", ["", "?", "kindle"])
def test_session_without_words_gives_nothing(session, value):
    verified = verify(Reading(shopper_facts=[Fact(key="owns", value=value)]), session, "qwen3")

    assert (verified.claims, verified.model, verified.verifier) == ([], "qwen3", VERSION)
