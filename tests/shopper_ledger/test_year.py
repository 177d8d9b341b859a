"""Things, people and time, from the typed words to the hint, with the real reader."""

from datetime import timedelta

import pytest

from copilot.memory.planner import plan
from extractors.extractor import Extractor
from ledger.core.policy import Policy
from schemas.events import Message
from shopper_ledger.build import build
from tests.ledger.story import START

SISTERS = "boots for my daughter nora, she takes a 2 // boots for my daughter ivy, she takes a 5"


@pytest.fixture
def profile_of(compact):
    def profile_of(story, days_apart=3, policy=None):
        """`//` parts sessions, and `|` the messages of one. A guest's begins with `guest:`."""
        sessions = story.split(" // ")
        events = [
            Message(
                shopper_id=None if text.startswith("guest:") else "u1",
                session_id=f"s{number}",
                text=text.removeprefix("guest:"),
                at=START - timedelta(days=days_apart * (len(sessions) - number), minutes=-turn),
            )
            for number, session in enumerate(sessions)
            for turn, text in enumerate(session.split(" | "))
        ]
        return build(events, Extractor(compact), policy or Policy(), START).histories["u1"].profile(START)

    return profile_of


def rows(table):
    return [tuple(map(str.strip, line.split("=>"))) for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("story", "facts"),
    rows("""
tesla model y floor mats // model y sunshade => tesla model y
ink for my hp 4100 printer // charger for my hp 15 laptop => hp 15, hp 4100
mats for my f150 // i also have an f250, need a hitch => f150, f250
controller for my ps5 // fan for my old ps4 => playstation 4, playstation 5
controller for my ps4 // controller for my ps5 => playstation 5
case for my iphone 13 // i switched to a pixel 9, need a case => pixel 9
case for my iphone 17 // case for my work iphone 13 // charger for my iphone 17 => iphone 13, iphone 17
wipers for my honda civic // i sold my car =>
boot liner for my vw golf // volkswagen golf phone holder // i sold the golf =>
wipers for my honda civic // i sold my car seat => honda civic
case for my iphone 17 // i sold my old phone => iphone 17
i wear 34 in jeans // i wear a size 8 dress => 34, 8
harness for my beagle // treats for my dog => beagle
food for my dog // gave away my dog's bed, need a new one => dog
i'm vegan // i'm pescatarian now => pescatarian
i'm vegan // i'm gluten free => gluten free, vegan
sleeve for my kindle // forget that i have a kindle =>
sleeve for my kindle // please forget about my kindle =>
sleeve for my kindle // remove my kindle from my profile =>
sleeve for my kindle // don't forget that i have a kindle => kindle
sleeve for my kindle // forget the sleeve, show me a light for my kindle => kindle
sleeve for my kindle // forget that my wife has a kindle => kindle
i wear size 9 shoes // i'm vegan // forget my shoe size => vegan
forget that i have a kindle =>
sleeve for my kindle // i need you to forget that i have a kindle =>
sleeve for my kindle // forget my kindle cover, show me lamps => kindle
sleeve for my kindle // i sold my kindle case => kindle
i wear size 9 shoes // remove my shoe size from my profile =>
mats for my honda civic // i sold my truck => honda civic
case for my iphone 15 // i also have an iphone 15 pro // i sold my iphone 15 => iphone 15 pro
i wear a medium in shirts // i wear a medium in shorts // i wear a large in shirts => l, m
guest:gift for my dad | slippers size 11 // running shoes size 11 =>
guest:gift for my dad | i wear size 9 shoes => 9
slippers size 11 // running shoes size 11 => 11
"""),
)
def test_what_stands_at_the_end(profile_of, story, facts):
    found = (
        fact.normalized.removesuffix(" laptop").removesuffix(" printer")
        for fact in profile_of(story).ledger.facts
    )
    assert ", ".join(sorted(found)) == facts


@pytest.mark.parametrize(
    ("story", "sizes"),
    [
        (
            "i wear 34 in jeans // i wear a size 8 dress",
            {("34", "waist", "trousers"), ("8", "dress", "dresses")},
        ),
        ("i wear a 9 uk in shoes // my shoe size is eu 43", {("9", "uk", None), ("43", "eu", None)}),
        (
            "i wear a medium in shirts // i wear a large in shorts",
            {("m", "letter", "tops"), ("l", "letter", "shorts")},
        ),
    ],
)
def test_size_carries_its_system_and_what_it_is_for(profile_of, story, sizes):
    facts = profile_of(story).ledger.facts
    assert {(f.normalized.replace(f.system, "").strip(), f.system, f.kind) for f in facts} == sizes


@pytest.mark.parametrize(
    ("story", "people"),
    rows(f"""
{SISTERS} => daughter ivy 5, daughter nora 2
shoes for my daughter named nora, she takes a 4 => daughter nora 4
coat for my daughter nora // hat for nora => daughter nora
boots for my daughter, she takes a 2 // coat for my daughter nora => daughter nora 2
{SISTERS} // boots for my daughter, she takes a 7 => daughter ivy 5, daughter nora 2
mug for my friend sarah // socks for my friend => friend, friend sarah
boots for my niece, she takes a 4 // forget my niece =>
boots for my niece, she takes a 4 // remove my niece from my profile =>
coat for my daughter nora // forget nora please =>
coat for my daughter nora // forget my daughter // hat for my daughter emma => daughter emma
boots for my son, he takes a 3 // boots for my other son, he takes a 7 => other son 7, son 3
pads for my wife tena => wife
boots for my niece, she takes a 4 // forget my niece's shoe size => niece
"""),
)
def test_who_is_who(profile_of, story, people):
    found = (
        " ".join(filter(None, [person.person, person.name, *(fact.value for fact in person.facts)]))
        for person in profile_of(story).ledger.people
    )
    assert ", ".join(sorted(found)) == people


def test_age_moves_with_the_clock(profile_of):
    [baby] = profile_of("toy for my 6 month old", days_apart=304).ledger.people
    assert (baby.age_months, baby.facts, baby.months) == (16, [], [(START - timedelta(days=304)).month])


@pytest.mark.parametrize(
    ("story", "ages"),
    [
        ("toy for my 2 year 3 month old son", [27]),
        ("boots for my 3 year old daughter // coat for my 12 year old daughter", [36, 144]),
    ],
)
def test_each_child_has_their_age(profile_of, story, ages):
    assert sorted(person.age_months for person in profile_of(story).ledger.people) == ages


HABIT = "lightweight rain jacket // lightweight suitcase // lightweight vacuum"


@pytest.mark.parametrize(
    ("story", "habits"),
    rows(f"""
{HABIT} => lightweight
unscented soap // fragrance free detergent // lotion | unscented please => unscented
stainless steel bowls // a bin that is stainless // bottle in stainless steel => stainless steel
{HABIT} for my mom =>
{HABIT} | actually not lightweight =>
{HABIT} // forget that i like lightweight things =>
lightweight jacket // lightweight jackets // lightweight suitcase =>
lightweight jacket | lightweight suitcase // lightweight vacuum =>
wireless router // wireless mouse // wireless keyboard =>
wireless mouse // wireless keyboard // headphones, not wireless =>
black jacket // black suitcase // black vacuum =>
quiet fan // quiet dishwasher // quiet cpap machine =>
"""),
)
def test_what_makes_a_habit(profile_of, story, habits):
    assert ", ".join(habit.value for habit in profile_of(story).ledger.habits) == habits


NIECE = "boots for my niece, she takes a 4"


@pytest.mark.parametrize(
    ("story", "query", "own", "recipients"),
    rows(f"""
wipers for my 2018 civic => tires => 2018 civic =>
wipers for my 2018 civic => civic floor mats => 2018 civic =>
brush for my weber spirit grill => grill cover => weber spirit =>
paper for my epson ecotank => printer ink => epson ecotank =>
charger for my iphone 17 => iphone case => iphone 17 =>
{HABIT} => step ladder => lightweight =>
{HABIT} => heavy duty step ladder => =>
{HABIT} => paper towels => =>
{HABIT} => stroller for my sister => =>
{NIECE} => sandals for my niece => => 4
{NIECE} => sandals for my niece size 5 => =>
{NIECE} => sandals for my nephew => =>
{NIECE} => sandals for my niece's teacher => =>
{NIECE} => sandals for my other niece => =>
boots for my 7 year old son, he takes a 2 => boots for my 7 year old son => => 2
boots for my 7 year old son, he takes a 2 => boots for my 12 year old son => =>
{NIECE} => sandals => =>
{SISTERS} => sandals for ivy => => 5
{SISTERS} => sandals for my daughter => =>
{SISTERS} => sandals for my daughter zuri => =>
"""),
)
def test_later_search_gets_its_hint(profile_of, story, query, own, recipients):
    planned = plan(profile_of(story), query, now=START)
    assert ", ".join(hint.value.removesuffix(" grill") for hint in planned.hints) == own
    assert ", ".join(hint.value for hint in planned.recipient_hints) == recipients
    assert not (planned.hints and "no_slot" in planned.withheld)
