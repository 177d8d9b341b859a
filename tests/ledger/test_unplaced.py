from dataclasses import replace

from extractors.prompted.form import parse
from extractors.verifier import verify
from language.vocabulary import Vocabulary
from ledger.core.history import History
from ledger.core.policy import Policy
from schemas.events import Forget
from tests.ledger.story import day, history_of, message, values

SHOP = Policy(vocabulary=Vocabulary('[kinds.zorb]\nlines = ["zorbo"]'))


def read(text="charger for my Zorbo", reply="Product charger Said Own zorbo", policy=None):
    history = History("u1", policy or Policy())
    history.add(message(text, day(0)), day(0))
    reading = verify(parse(reply), [text], "scripted", history.policy.vocabulary)
    history.record({segment.id: reading for segment in history.unread(day(0))}, day(0))
    return history


def stored(history):
    return "".join(session.stored() for session in history.sessions)


def test_unplaced_value_is_explained_and_goes_with_its_text():
    history = read()
    assert "zorbo" not in history.profile(day(6)).model_dump_json()
    assert values(history.explain(day(6)).unplaced) == ["zorbo"]
    assert history.explain(day(8)).unplaced == []
    assert "zorbo" not in stored(history)


def test_later_vocabulary_places_a_value_for_good():
    history = read()
    history.policy = SHOP
    assert [(fact.value, fact.kind) for fact in history.profile(day(1)).ledger.facts] == [("zorbo", "zorb")]
    history.policy = Policy()
    assert history.profile(day(30)).ledger.facts == []
    history.policy = SHOP
    assert values(history.profile(day(31)).ledger.facts) == ["zorbo"]


def test_claim_from_before_the_rule_is_withheld_and_not_destroyed():
    history = history_of(message("owns=zorbo! diet=zorbitic for=sponsor shoeSize=9", day(0)))
    ledger = history.profile(day(30)).ledger
    assert (ledger.facts, ledger.candidates, ledger.people) == ([], [], [])
    assert values(history.explain(day(30)).unplaced) == ["9", "sponsor", "zorbitic", "zorbo"]
    history.policy = SHOP
    assert values(history.profile(day(30)).ledger.facts) == ["zorbo"]


def test_unplaced_value_can_be_forgotten():
    history = read()
    history.apply(Forget(shopper_id="u1", fact_id=history.explain(day(1)).unplaced[0].id, at=day(1)), day(1))
    assert history.explain(day(1)).unplaced == []


def test_unplaced_words_retract_a_fact_but_replace_none():
    texts = ("owns=zorbo_kiln! skinType=dry!", "owns=zorbo- skinType=zorbic!")
    history = history_of(*(message(text, day(at)) for at, text in enumerate(texts)))
    assert values(history.profile(day(30)).ledger.facts) == ["dry"]


def test_goods_place_a_thing_after_their_message_has_gone():
    history = read("wiper blades for my Zorbo", "Product wiper blades Said Own zorbo")
    assert [fact.kind for fact in history.profile(day(30)).ledger.facts] == ["car"]


def test_fingerprint_follows_the_vocabulary_and_no_choice_that_deletes():
    assert Policy().fingerprint != SHOP.fingerprint
    assert replace(SHOP, keep_people=False, sensitive="drop").fingerprint == SHOP.fingerprint


async def test_unplaced_value_leaves_redis_with_its_text(table):
    text = "charger for my Zorbo"
    await table.store([message(text, day(0))], day(0))
    [segment] = await table.unread("u1", day(0))
    await table.commit("u1", {segment.id: verify(parse("Said Own zorbo"), [text], "scripted")}, day(0))
    assert "zorbo" in (await table.export("u1", day(1))).model_dump_json()
    await table.sweep(day(8))
    # Asked as of the day before, so that only the sweep can have removed it.
    assert "zorbo" not in (await table.export("u1", day(1))).model_dump_json().lower()
