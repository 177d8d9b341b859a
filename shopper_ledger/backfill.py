"""Loads old logs into the table's bulk lane, which workers read only when live sessions leave room."""

import hashlib
from asyncio import sleep
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from time import monotonic

from ledger.core.admission import Outcome
from ledger.core.clock import DAY
from ledger.store.table import Table
from shopper_ledger.feeds.events import EventFile
from shopper_ledger.terminal import count, notice

# One batch is one Redis script, and live writes wait for as long as it runs.
BATCH = 200

_CHECKPOINT_LIFE = 30 * DAY
_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 30


def checkpoint_key(source: EventFile, *settings: object) -> str:
    """It names the content and not the path, so an edited file or a new mapping starts from the top.

    The checkpoint lives beside the data: a Redis restored from a backup takes it back as far.
    """
    source.file.data.seek(0)
    digest = hashlib.sha256(repr(settings).encode())
    while block := source.file.data.read(1 << 20):
        digest.update(block)
    return f"private:backfill:{digest.hexdigest()[:32]}"


async def store_messages(
    source: EventFile, table: Table, checkpoint: str, max_backlog: int, report: Callable[[int], None]
) -> Counter[Outcome]:
    """A crash between a batch and its checkpoint stores that batch twice, which counts once."""
    after_line = int(await table.link.call("GET", checkpoint) or 0)
    if after_line:
        notice(f"Resuming after line {after_line:,}.")
    outcomes: Counter[Outcome] = Counter()
    await table.store(source.guests(), datetime.now(UTC))
    messages = source.messages(after_line)
    while batch := list(islice(messages, min(BATCH, max_backlog))):
        await _wait_for_room(table, max_backlog)
        outcomes.update(await table.store([message for _, message in batch], datetime.now(UTC), bulk=True))
        await table.link.call("SET", checkpoint, batch[-1][0], "PX", _CHECKPOINT_LIFE)
        report(source.file.data.tell())
    await table.link.call("DEL", checkpoint)
    return outcomes


async def _wait_for_room(table: Table, max_backlog: int) -> None:
    """Unread text expires and takes memory, so the rest of the file is safer where it is."""
    told_at = monotonic()
    while (unread := (await table.backlog.status(datetime.now(UTC))).unread_sessions) >= max_backlog:
        if monotonic() - told_at > _PATIENCE_SECONDS:
            told_at = monotonic()
            notice(f"Waiting for {count(unread, 'unread session')}. Is a worker running?")
        await sleep(_POLL_SECONDS)
