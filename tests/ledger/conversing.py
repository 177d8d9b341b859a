"""Conversations put straight into the store."""

from datetime import UTC, datetime
from uuid import uuid4

from ledger.store.conversations import Conversation, Said
from schemas.events import Erase


async def say(table, shopper, text, session="s1", now=None, over=None):
    now = now or datetime.now(UTC)
    over = over or await table.conversations.load(shopper, session, now)
    before = over.conversation or Conversation(v=1, until=0, epoch=over.controls.epoch, turns=[])
    after = before.after([Said(id=uuid4().hex, text=text, limit=10, memory=False)])
    return await table.conversations.save(shopper, session, after, over, now)


async def said(table, shopper, session="s1", now=None):
    found = (await table.conversations.load(shopper, session, now or datetime.now(UTC))).conversation
    return [turn.text for turn in found.turns] if found else []


async def converse_and_erase(table, shopper):
    for text in ("lamp", "black"):
        assert await say(table, shopper, text)
    assert await said(table, shopper) == ["lamp", "black"]
    assert list(await table.conversations.export(shopper)) == ["s1"]
    now = datetime.now(UTC)
    # Later than any erase that the shopper already has.
    stamp = max(now, datetime.fromtimestamp((await table.controls(shopper)).erased / 1000 + 1, UTC))
    await table.apply(Erase(shopper_id=shopper, at=stamp), now)
    assert await table.conversations.export(shopper) == {}
