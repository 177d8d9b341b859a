"""A turn loads a few pages only. Whatever comes, in any order, it must end as if it had loaded all."""

import random

import pytest

from ledger.core.history import History
from ledger.core.limits import LIMITS
from ledger.core.policy import Policy
from ledger.store import pages
from ledger.store.snapshot import Snapshot
from ledger.store.table import Table
from schemas.events import Hide
from tests.ledger.story import day, drain, history_of, message, read_all, values

CLAIMS = [
    "owns=iphone_13!",
    "owns=iphone_16",
    "owns=iphone-",
    "shoeSize=8",
    "shoeSize=9!",
    "for=mum",
    "pet=cat",
]


def typed(chance, count):
    """Long sessions with and without an id, short ones, type-ahead, ties and silences."""
    seconds, events = 0, []
    for number in range(count):
        seconds += chance.choices([0, 1, 200, 2_000, 90_000], [5, 40, 55, 0.7, 0.3])[0]
        session = chance.choices([None, "long", f"s{number // 9}"], [45, 45, 10])[0]
        text = f"{number} {chance.choice(CLAIMS) if chance.random() < 0.3 else 'lamp'}"
        if chance.random() < 0.01:
            text += " sensitive=insulin#health"
        if events and chance.random() < 0.15:
            session, text = events[-1].session_id, f"{events[-1].text} x"
        events.append(message(text, day(0, seconds=seconds), session, id=f"m{number}"))
    return events


@pytest.mark.parametrize("seed", range(4))
async def test_turns_end_with_the_ledger_of_the_whole_history(table, monkeypatch, seed):
    monkeypatch.setattr(pages, "PAGE_MESSAGES", 20)
    chance, now = random.Random(seed), day(9)
    policy = Policy(sensitive="drop" if seed % 3 == 2 else "ask")
    table, events = Table(table.link, policy), typed(chance, 500)
    late = chance.sample(events, 25)
    delivered = [event for event in events if event not in late] + late + late[:3]
    expected = History("u1", policy)
    if seed % 2:
        hide = Hide(shopper_id="u1", message_id="m3", at=now)
        expected.apply(hide, now)
        await table.apply(hide, now)
    while delivered:
        size = chance.choice([1, 3, 9, 40]) if len(delivered) > 70 else 1
        await table.store(delivered[:size], now)
        del delivered[:size]
        await drain(table, now)
    for event in events:
        expected.add(event, now)
    read_all(expected, now)
    assert await table.profile("u1") == expected.profile(now)
    assert (await table.explain("u1", now)).entries == expected.explain(now).entries
    assert {held.state for held in (await table.explain("u1", now)).messages} <= {"read", "hidden"}
    assert (await table.backlog.status(now)).unread_shoppers == 0


@pytest.mark.parametrize(("session", "minute"), [("robot", 700.5), (None, 1_500)], ids=["late", "next"])
async def test_message_to_an_endless_session_loads_a_small_part(table, monkeypatch, session, minute):
    texts = (f"{n} lamp {'pet=cat!' if n % 5 == 0 else ''}" for n in range(1_500))
    await table.store([message(text, day(-2, n), session) for n, text in enumerate(texts)], day(0))
    await drain(table, day(0))
    loaded, settle = [], Snapshot.settle

    def counting(self, now):
        loaded.append(sum(len(each.entries) for each in self.history.sessions))
        settle(self, now)

    monkeypatch.setattr(Snapshot, "settle", counting)
    await table.store([message("owns=kindle!", day(-2, minute), session)], day(0))
    await drain(table, day(0))
    profile = await table.profile("u1")
    assert (values(profile.ledger.facts), profile.stats.queries_processed) == (["cat", "kindle"], 1_501)
    assert profile.ledger.sessions == 1
    assert max(loaded) < 700


def test_late_message_rereads_the_segments_near_it_only():
    history = history_of(*(message(f"{n} lamp", day(0, n), "s") for n in range(800)), read_each=False)
    rereads = []
    for minute in range(5, 800, 40):
        history.add(message("desk", day(0, minute + 0.5), "s"), day(1))
        rereads.append(len(history.unread(day(1))))
        read_all(history, day(1))
    assert sum(rereads) / len(rereads) < 6


def test_profile_keeps_the_best_supported_facts_up_to_its_limit():
    sizes = [message(f"owns=kindle! {n}", day(n)) for n in range(3)]
    flood = [message(f"pet=cat_{n}! pet=dog_{n} for=friend{n}", day(5, 40 * n)) for n in range(150)]
    ledger = history_of(*sizes, *flood, read_each=False).profile(day(10)).ledger
    kept = {"facts": ledger.facts, "candidates": ledger.candidates, "people": ledger.people}
    assert {name: len(each) for name, each in kept.items()} == {name: LIMITS[name] for name in kept}
    assert {"kindle", "cat 149"} <= set(values(ledger.facts))
    assert "cat 0" not in values(ledger.facts)
