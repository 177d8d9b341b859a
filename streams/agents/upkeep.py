"""A worker's chores in Redis. Each returns whether there is more to do at once."""

from datetime import UTC, datetime

from redis.exceptions import RedisError

from ledger.core.clock import MINUTE, SECOND, millis
from ledger.store import deployment, keys, notes, servers
from ledger.store.deployment import Deployment
from ledger.store.table import Table
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

_BATCH = 100


async def vet(table: Table, ours: Deployment, *, starting: bool = False) -> bool:
    """Raises `UnfitRedis`. A replica that takes over may have other settings, so this is repeated."""
    persistent = all(map(servers.persists, await servers.check(table.link)))
    await deployment.claim(table.link, ours)
    await table.keep_periods()
    metrics.REDIS_PERSISTENT.set(persistent)
    if starting and not persistent:
        log.warning("redis has no append-only file, so its restart loses ledgers; set appendonly yes")
    return False


async def sweep(table: Table) -> bool:
    return await table.sweep(datetime.now(UTC), limit=_BATCH) == _BATCH


async def restate(table: Table) -> bool:
    """Once the rules have changed, store every shopper anew, so that no profile keeps to the old ones."""
    note = await notes.read(table.link, keys.RULES)
    rules, _, cursor = note.partition(" ")
    ours = table.policy.fingerprint
    if rules != ours:
        # No shopper is touched before the next turn, so workers that disagree only trade the note.
        log.info("rules or vocabulary changed; storing every shopper anew")
        await notes.replace(table.link, keys.RULES, note, f"{ours} 0")
    if rules != ours or not cursor:
        return False
    following, shoppers = await table.backlog.page(int(cursor), count=_BATCH)
    await table.refresh(shoppers, datetime.now(UTC))
    await notes.replace(table.link, keys.RULES, note, f"{ours} {following or ''}")
    return bool(following)


async def purge(table: Table, minutes: float) -> bool:
    """Redis's append-only file holds every old write, erased and expired words too, until it is rewritten."""
    now, note = millis(datetime.now(UTC)), await notes.read(table.link, keys.PURGE)
    if not note:
        await notes.replace(table.link, keys.PURGE, note, str(now))
    overdue = max(now - int(note or now) - minutes * MINUTE, 0)
    if overdue:
        try:
            await servers.purge(table.link)
        except RedisError as error:
            # Not an outage: a hosted Redis refuses the command, and the ledgers are written all the same.
            log.warning("append-only file not rewritten", error=type(error).__name__)
        else:
            await notes.replace(table.link, keys.PURGE, note, str(now))
            overdue = 0
    metrics.OVERDUE_PURGE.set(overdue / SECOND)
    return False


async def measure(table: Table) -> bool:
    status = await table.backlog.status(datetime.now(UTC))
    metrics.UNREAD.set(status.unread_sessions)
    metrics.PARKED.set(status.parked_sessions)
    metrics.OLDEST_UNREAD.set(status.oldest_unread_seconds)
    metrics.OVERDUE_EXPIRY.set(status.overdue_seconds)
    metrics.OLDEST_CHANGE.set(status.oldest_change_seconds)
    metrics.UNREADABLE.set(status.unreadable_shoppers)
    return False
