"""Facts that are set directly."""

import pytest

from language.vocabulary import BUILT_IN, Vocabulary
from ledger.core.corrections import SetRefused, check, cleaned
from ledger.core.ids import fact_id, person_id
from ledger.core.policy import Policy
from ledger.store.table import Table
from schemas.events import Consent, Erase, Forget, Hide, Pause, Resume
from tests.ledger.story import changed, day, drain, history_of, message, setting, values
from tests.streams.support import redis_dump

NINE = setting("shoeSize", "9", day(1))
HALAL = setting("diet", "halal", day(1))
NIECE = setting("shoeSize", "4", day(1), person="Niece")


def facts(*events, now=2):
    return values(history_of(*events).profile(day(now)).ledger.facts)


def test_set_counts_as_stated_at_its_stamp():
    assert facts(NINE, message("shoeSize=8!", day(0))) == ["9"]
    assert facts(message("shoeSize=8!", day(2)), NINE) == ["8"]
    assert facts(NINE, message("shoeSize=8", day(2))) == ["9"]


def test_set_alone_makes_a_profile_and_is_explained_as_no_message():
    history = history_of(NINE, NIECE)
    history.reread(day(2), withdraw="set")
    profile, explanation = history.profile(day(2)), history.explain(day(2))
    [fact], [niece] = profile.ledger.facts, profile.ledger.people
    assert (fact.value, fact.stated, fact.last_seen_at, fact.expires_at) == ("9", True, day(1), day(366))
    assert (niece.person, values(niece.facts)) == ("niece", ["4"])
    assert (profile.stats.sessions_processed, profile.stats.queries_processed) == (0, 0)
    assert {(e.direct, e.session_id) for entry in explanation.entries for e in entry.evidence} == {
        (True, None)
    }
    assert explanation.messages == history.unread(day(2)) == []


def test_forgotten_set_stays_forgotten_in_a_replay_and_what_it_replaced_stands_again():
    forget = Forget(fact_id=fact_id("u1", None, "shoeSize", "9"), at=day(2))
    assert facts(message("shoeSize=8!", day(0)), NINE, forget, NINE) == ["8"]
    assert facts(NINE, forget, setting("shoeSize", "9", day(3)), now=3) == ["9"]


def test_hiding_a_message_of_the_same_moment_leaves_the_set():
    typed = message("lamp", NINE.at)
    [held] = history_of(typed).explain(day(1)).messages
    assert facts(NINE, typed, Hide(message_id=held.message_id, at=day(2))) == ["9"]


def test_sensitive_set_is_a_prompt_of_which_the_profile_shows_no_sign():
    history = history_of(HALAL)
    [prompt] = history.explain(day(1)).prompts
    assert (prompt.topic, history.profile(day(1))) == ("religion", None)
    history.apply(Consent(prompt_id=prompt.id, accept=True, at=day(2)), day(2))
    ledger = history.profile(day(40)).ledger
    assert (ledger.facts, values(ledger.consented)) == ([], ["halal"])


@pytest.mark.parametrize(
    ("key", "value", "person", "reason"),
    [
        ("shoesize", "9", None, "key: must be one of .*shoeSize"),
        ("person", "niece", None, "key"),
        ("grind", "espresso", None, "key"),
        ("shoeSize", "purple", None, "cannot be read"),
        ("shoeSize", "diabetic", None, "cannot be read"),
        ("owns", "zorbo", None, "not in the vocabulary"),
        ("owns", "4111 1111 1111 1111", None, "identifier"),
        ("shoeSize", "4", "my diabetic son", "person"),
        ("household", "7", None, "person"),
        ("household", "400", "son", "cannot be read"),
        ("household", "999999999", "son", "cannot be read"),
        ("shoeSize", "-3", None, "cannot be read"),
        ("shoeSize", "4", "nora@example.com", "person"),
    ],
)
def test_what_could_never_be_published_is_refused_without_being_repeated(key, value, person, reason):
    with pytest.raises(SetRefused, match=reason) as refusal:
        check(cleaned(setting(key, value, day(0), person=person)), BUILT_IN)
    assert (refusal.value.cause, value in str(refusal.value)) == ("invalid", False)


async def test_shops_own_key_can_be_set(table):
    grind = Vocabulary('[keys.grind]\nabout = "coffee"\nvalues = ["espresso"]')
    shop, command = Table(table.link, Policy(vocabulary=grind)), setting("grind", "espresso", day(0))
    assert await shop.vet(command, day(0))
    await shop.apply(command, day(0))
    assert not await shop.vet(command, day(0))
    assert values((await shop.profile("u1")).ledger.facts) == ["espresso"]
    assert await changed(shop) == ["u1"]


async def test_identifier_never_reaches_redis_and_the_rest_counts(table):
    await table.apply(setting("owns", "iPhone 15 356938035643809", day(0)), day(0))
    assert values((await table.profile("u1")).ledger.facts) == ["iphone 15"]
    assert "356938" not in await redis_dump(table.redis)


@pytest.mark.parametrize(
    ("command", "policy", "earlier", "reason"),
    [
        (NINE, Policy(), Pause(at=day(0)), "paused"),
        (NINE, Policy(), Erase(at=day(1)), "erase"),
        (NINE, Policy(opt_in=True), Resume(at=day(2)), "opted in"),
        (NIECE, Policy(keep_people=False), Resume(at=day(0)), "other people"),
        (NIECE, Policy(), Forget(fact_id=person_id("u1", "niece"), at=day(1)), "forgotten"),
        (HALAL, Policy(sensitive="drop"), Resume(at=day(0)), "sensitive"),
        (
            HALAL,
            Policy(),
            Consent(prompt_id=fact_id("u1", None, "diet", "halal"), accept=False, at=day(0)),
            "declined",
        ),
    ],
)
async def test_set_that_may_not_be_held_says_why_and_leaves_nothing(table, command, policy, earlier, reason):
    table = Table(table.link, policy)
    await table.apply(earlier.model_copy(update={"shopper_id": "u1"}), day(2))
    with pytest.raises(SetRefused, match=reason):
        await table.vet(cleaned(command), day(2))
    await table.apply(command, day(2))
    assert await table.redis.keys("*ledger:u1*") == []


@pytest.mark.parametrize(("command", "days"), [(setting("owns", "kindle", day(1)), 366), (HALAL, 31)])
async def test_set_outlasts_later_readings_and_goes_at_its_expiry(table, command, days):
    await table.apply(command, day(1))
    for text in ("lamp", "pet=dog!"):
        await table.store([message(text, day(20))], day(20))
        await drain(table, day(20))
    assert values((await table.profile("u1")).ledger.facts) == ["dog", *["kindle"] * (days > 31)]
    for now, held in ((day(days - 0.5), True), (day(days), False)):
        await table.sweep(now)
        assert (command.value in await redis_dump(table.redis)) == held
