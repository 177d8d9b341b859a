"""Spellings that meet, people and habits, under commands and the clock."""

import pytest

from ledger.core.ids import fact_id, person_id
from ledger.core.policy import Policy
from schemas.events import Erase, Forget, Hide
from tests.ledger.story import day, drain, history_of, message, values
from tests.streams.support import redis_dump

HABIT = ["prefers=quiet>1", "prefers=quiet>2", "prefers=silent>3"]


def events_of(texts):
    return [message(text, day(index), f"s{index}") for index, text in enumerate(texts)]


def ledger_of(*events, now=None):
    return history_of(*events).profile(now or day(20)).ledger


@pytest.mark.parametrize(
    ("texts", "facts"),
    [
        (["owns=iphone!", "owns=iphone_12"], ["iphone"]),
        (["owns=iphone!", "owns=iphone_12", "owns=iphone_12"], ["iphone 12"]),
        (["owns=iphone_17!", "owns=iphone_13!", "owns=iphone_17!"], ["iphone 13", "iphone 17"]),
        (["owns=sony_a6400!", "owns=sony_alpha_6400!"], ["sony alpha 6400"]),
        (["owns=chevy_tahoe", "owns=chevrolet_tahoe"], ["chevrolet tahoe"]),
        (["owns=2018_civic!", "owns=2018_accord!"], ["2018 accord", "2018 civic"]),
        (["owns=hp_printer!", "owns=hp_laptop!", "owns=hp_printer-"], ["hp laptop"]),
        (["pet=lab", "pet=labrador"], ["labrador"]),
        (["pet=beagle!", "pet=poodle!", "pet=dog!"], ["beagle", "poodle"]),
        (["activity=running!", "activity=run!"], ["run"]),
        (["diet=vegetarian!", "diet=vegan", "diet=vegan"], ["vegan", "vegetarian"]),
        (["shoeSize=uk_8!", "shoeSize=42!", "shoeSize=uk_9!"], ["42", "uk 9"]),
    ],
)
def test_names_of_one_thing_meet(texts, facts):
    assert values(ledger_of(*events_of(texts)).facts) == facts


@pytest.mark.parametrize(
    "texts",
    [
        ["owns=iphone!", "owns=iphone_17!", "owns=apple_iphone_17_pro!"],
        ["owns=2018_civic!", "owns=civic_si!"],
        ["pet=beagle!", "pet=dog!"],
        ["activity=running!", "activity=run!"],
        ["for=daughter", "for=daughter_nora", "for=nora shoeSize=2 shoeSize=2@nora!"],
        HABIT,
    ],
)
def test_published_id_forgets_every_spelling_in_any_order(texts):
    events = events_of(texts)
    ledger = ledger_of(*events)
    [entry] = [*ledger.facts, *ledger.people, *ledger.habits]
    forget = Forget(shopper_id="u1", fact_id=entry.id, at=day(10))
    for order in ([*events, forget], [forget, *events[::-1]]):
        history = history_of(*order)
        assert history.explain(day(20)).entries == []
        assert not any(entry.claims for session in history.sessions for entry in session.entries)


def test_forgetting_one_of_two_leaves_the_other():
    events = events_of(["owns=ipad!", "owns=ipad_air!", "owns=ipad_mini!", "for=son_leo", "for=son_sam"])
    ledger = ledger_of(*events)
    ids = [ledger.people[0].id, *(fact.id for fact in ledger.facts if fact.value == "ipad air")]
    after = ledger_of(*events, *(Forget(shopper_id="u1", fact_id=id, at=day(10)) for id in ids))
    assert (values(after.facts), [person.name for person in after.people]) == (["ipad mini"], ["sam"])


@pytest.mark.parametrize(
    ("forgotten", "left"),
    [
        (fact_id("u1", None, "owns", "tesla model y"), "owns=model_y!"),
        (fact_id("u1", None, "owns", "model y"), "owns=2021_tesla_model_y!"),
        (fact_id("u1", None, "pet", "dog"), "pet=beagle!"),
        (person_id("u1", "nora"), "for=daughter_nora"),
    ],
)
def test_forget_of_release_0_1_0_reaches_the_spellings_that_now_meet(forgotten, left):
    forget = Forget(shopper_id="u1", fact_id=forgotten, at=day(1))
    assert history_of(message(left, day(0)), forget).explain(day(2)).entries == []
    assert history_of(forget, message(left, day(2))).explain(day(2)).entries


def test_habit_has_its_evidence_and_ends_with_a_hide_or_the_clock():
    events = events_of(HABIT)
    [entry] = history_of(*events).explain(day(5)).entries
    assert (entry.status, [seen.words for seen in entry.evidence]) == ("habit", ["quiet", "quiet", "silent"])
    assert ledger_of(*events).habits[0].expires_at == day(365)
    assert ledger_of(*events, now=day(365)).habits == []
    assert ledger_of(*events, Hide(shopper_id="u1", session_id="s1", at=day(5))).habits == []


def test_two_ages_are_two_children_and_one_child_grows():
    sons = ["household=3_year_old@3_year_old_son!", "household=9_year_old@9_year_old_son!", "shoeSize=2@son!"]
    assert [(p.age_months, len(p.facts)) for p in ledger_of(*events_of(sons), now=day(3)).people] == [
        (36, 1),
        (108, 1),
    ]
    baby = (
        message("household=6_month_old@6_month_old!", day(0)),
        message("household=1_year_old@1_year_old!", day(200)),
    )
    assert len(ledger_of(*baby, now=day(201)).people) == 1


def test_shop_that_keeps_no_people_has_no_name_or_age():
    events = events_of(["for=daughter_nora household=7@daughter_nora!"])
    history = history_of(*events, policy=Policy(keep_people=False))
    assert history.profile(day(1)).ledger.people == []
    assert not any(entry.claims for session in history.sessions for entry in session.entries)


async def test_sweep_ages_a_child_and_takes_the_size_that_it_has_outgrown(table):
    await table.store([message("household=2@son! shoeSize=5@son! shoeSize=11@dad!", day(0))], day(0))
    await drain(table, day(0))
    seen = []
    for days in (8, 20, 100, 121):
        await table.sweep(day(days))
        dad, son = (await table.profile("u1")).ledger.people
        seen.append((son.age_months, "5" in values(son.facts), values(dad.facts)))
    assert seen == [(24, True, ["11"]), (25, True, ["11"]), (27, True, ["11"]), (28, False, ["11"])]
    await table.apply(Erase(shopper_id="u1", at=day(122)), day(122))
    assert "son" not in await redis_dump(table.redis)


@pytest.mark.parametrize("late", [False, True])
async def test_visit_that_began_as_a_guest_implies_nothing_and_keeps_nothing_of_the_guest(table, late):
    guest = message("gift for my dad", day(0), "visit-17", shopper=None)
    signed_in = message("shoeSize=11 owns=kindle!", day(0, 1), "visit-17")
    if not late:
        await table.store([guest], day(0))
        assert not {"dad", "visit-17"} & set((await redis_dump(table.redis)).replace(":", " ").split())
    await table.store([signed_in], day(0, 1))
    await drain(table, day(0, 1))
    await table.store([*[guest] * late, message("shoeSize=11", day(0, 90), "visit-18")], day(0, 90))
    await drain(table, day(0, 90))
    ledger = (await table.profile("u1")).ledger
    assert (values(ledger.facts), values(ledger.candidates)) == (["kindle"], ["11"])
