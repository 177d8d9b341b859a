"""Who has unread sessions, and when each is announced.

The queue holds shoppers, not sessions: a session without an id has no stable name, and a shopper who
floods us takes one place like anyone else. It is the truth; an announcement is only a nudge.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from redis.asyncio import Redis

from ledger.core.clock import SECOND, millis
from ledger.store import keys
from ledger.store.script import Script


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    quiet: float = 5
    """A shopper is due this long after their last message,"""
    latest: float = 60
    """or this long after their first unread one."""
    lease: float = 30
    """An announcement that came to nothing is repeated after this, then twice this, and so on,"""
    longest_lease: float = 600
    """up to this."""
    retry: float = 1
    """The wait before a session that failed is tried again."""


DEFAULT_TIMING = Timing()


@dataclass(frozen=True)
class Status:
    unread_shoppers: int
    unread_sessions: int
    parked_sessions: int
    bulk_shoppers: int
    in_flight: int
    oldest_unread_seconds: float
    overdue_shoppers: int
    """Shoppers with something that the sweep should have removed by now."""
    overdue_seconds: float


class Backlog:
    def __init__(self, redis: Redis, timing: Timing) -> None:
        self._redis = redis
        self._timing = timing
        self._claim = Script(redis, "claim")
        self._defer = Script(redis, "defer")

    async def claim(self, now: datetime, in_flight: int = 512, bulk_in_flight: int = 32) -> list[str]:
        """The shoppers to announce now. Any number of workers may ask; each shopper goes to one.

        At most `in_flight` are announced and not yet read, so a backlog waits here and cannot feed
        itself. Bulk work fills up to `bulk_in_flight` only, which bounds what a live session waits behind.
        """
        claimed = await self._claim(
            millis(now),
            in_flight=in_flight,
            bulk_in_flight=bulk_in_flight,
            lease=self._timing.lease * SECOND,
            longest_lease=self._timing.longest_lease * SECOND,
        )
        return [shopper.decode() for shopper in dict.fromkeys(claimed)]

    async def defer(self, shopper_ids: Sequence[str], until: datetime) -> None:
        """Hand back announced shoppers unread, as in a model outage. It counts against nobody."""
        await self._defer(millis(until), shoppers=shopper_ids, due=str(millis(until)))

    async def status(self, now: datetime) -> Status:
        async with self._redis.pipeline() as pipe:
            for key in (keys.SINCE, keys.UNREAD_SESSIONS, keys.PARKED_SESSIONS, keys.BULK, keys.LEASED):
                pipe.zcard(key)
            pipe.zcount(keys.SWEEP, "-inf", millis(now))
            pipe.zrange(keys.SINCE, 0, 0, withscores=True)
            pipe.zrange(keys.SWEEP, 0, 0, withscores=True)
            shoppers, sessions, parked, bulk, leased, overdue, *oldest = await pipe.execute()
        unread_age, overdue_age = (max(millis(now) - top[0][1], 0) / SECOND if top else 0 for top in oldest)
        return Status(shoppers, sessions, parked, bulk, leased, unread_age, overdue, overdue_age)

    async def parked(self) -> AsyncIterator[tuple[str, str | None]]:
        """The shopper id and session id of each parked session."""
        async for member, _ in self._redis.zscan_iter(keys.PARKED_SESSIONS):
            shopper_id, session = member.decode().split("\t")
            yield shopper_id, session[2:] if session.startswith("s:") else None
