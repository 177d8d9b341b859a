"""What a release has stored must open in every later one. Never edit a format file: add the next."""

import json
from datetime import UTC, datetime
from pathlib import Path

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
