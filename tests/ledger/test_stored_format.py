"""What a release has stored must open in every later one. Never edit a format file: add the next."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from extractors.extractor import Extractor
from schemas.events import EVENT, Message
from tests.ledger.story import values
from tests.scripted import ScriptedReader
from tests.streams.support import redis_dump

NOW = datetime(2026, 12, 31, 13, tzinfo=UTC)


async def test_format_1_opens_whole(table):
    for line in (Path(__file__).parent / "format-1.jsonl").read_text("utf-8").splitlines():
        await table.redis.execute_command(*json.loads(line))
    export = await table.export("u1", NOW)
    entries = export.explanation.entries
    assert [(entry.status, entry.person, entry.value) for entry in entries] == [
        ("fact", None, "kindle"),
        ("fact", "niece", "4"),
        ("person", None, "niece"),
        ("consented", None, "insulin"),
    ]
    ledger = export.profile.ledger
    stored = [ledger.facts[0], ledger.people[0].facts[0], ledger.people[0], ledger.consented[0]]
    assert [entry.id for entry in entries] == [item.id for item in stored]
    assert [held.state for held in export.explanation.messages] == [*["read"] * 4, "hidden", "unread"]
    assert await table.backlog.claim(NOW) == ["u1"]
    assert [segment.texts for segment in await table.unread("u1", NOW)] == [("tennis balls",)]


THEN = datetime(2090, 1, 10, 12, tzinfo=UTC)
"""The present of format-1-commands.jsonl, so far ahead that Redis's own clock expires nothing."""


@pytest.fixture
async def released(table):
    """What release 0.1.0 stored, the events that it was given, and what its `explain` showed."""
    rows = {"redis": [], "event": [], "shown": []}
    for line in (Path(__file__).parent / "format-1-commands.jsonl").read_text("utf-8").splitlines():
        [(kind, row)] = json.loads(line).items()
        rows[kind].append(row)
    for command in rows["redis"]:
        await table.redis.execute_command(*command)
    return [EVENT.validate_python(event) for event in rows["event"]], dict(rows["shown"])


async def shown(table, shopper):
    explained = await table.explain(shopper, THEN)
    return {
        "paused": explained.paused,
        "entries": [[entry.id, entry.status, entry.person, entry.value] for entry in explained.entries],
        "prompts": [[prompt.id, prompt.value] for prompt in explained.prompts],
        "texts": [held.text for held in explained.messages],
    }


def published(profile):
    """As far as format 1 had the fields."""
    if profile is None:
        return None
    ledger = profile.ledger
    own = [(f.id, f.value, f.sessions, f.expires_at) for f in ledger.facts]
    # A child's size now expires sooner.
    theirs = [(f.id, f.value, f.sessions) for person in ledger.people for f in person.facts]
    return profile.stats, own, theirs, ledger.consented


async def test_every_kind_of_command_holds_through_the_move_to_format_2_and_a_replay(table, released):
    events, expected = released
    profiles = {shopper: published(await table.profile(shopper)) for shopper in expected}

    async def unchanged():
        assert {shopper: await shown(table, shopper) for shopper in expected} == expected
        assert {shopper: published(await table.profile(shopper)) for shopper in expected} == profiles

    await unchanged()
    await table.refresh(expected, THEN)
    await unchanged()
    assert await table.redis.keys("*:gaps") == await table.redis.keys("*:claimed") == []
    await table.store([event for event in events if isinstance(event, Message)], THEN)
    for command in (event for event in events if not isinstance(event, Message)):
        await table.apply(command, THEN)
    await table.refresh(expected, THEN)
    assert {shopper: (await shown(table, shopper))["entries"] for shopper in expected} == {
        shopper: each["entries"] for shopper, each in expected.items()
    }
    assert "garmin" not in (await redis_dump(table.redis)).lower()


async def test_what_format_1_left_unread_or_parked_is_read(table, released):
    reader = Extractor(ScriptedReader({"food for my dog": "Said Pet dog", "I am vegan": "Said Diet vegan"}))
    assert [parked async for parked in table.backlog.parked()] == [("parked", "bad")]
    await table.unpark("parked", THEN)
    later = THEN + timedelta(hours=1)
    for shopper in await table.backlog.claim(later):
        segments = await table.unread(shopper, later)
        readings = reader.extract([segment.texts for segment in segments])
        await table.commit(shopper, {s.id: r for s, r in zip(segments, readings, strict=True)}, later)
    facts = {
        id: values((await table.profile(id)).ledger.facts) for id in ("unread", "new", "placed", "parked")
    }
    assert facts == {"unread": ["dog", "kindle"], "new": ["vegan"], "placed": ["dog"], "parked": ["dog"]}
    assert (await table.backlog.status(later)).unread_shoppers == 0
