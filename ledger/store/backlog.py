"""Who has unread sessions, and when each is announced.

The queue holds shoppers, not sessions: a session without an id has no stable name, and a shopper who
floods us takes one place like anyone else. An announcement is only a nudge.

The truth is the unread mark among a shopper's own keys. In a Cluster no script can reach both, so the queue
is an index that errs on the side of too many: a shopper is added before their message is acked, and taken
out only after a commit, and only if nobody has touched their place since that commit began to load.
"""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex
from typing import Any

from pydantic_core import to_json

from ledger.core.clock import COMMAND_LIFE, DEFAULT_PERIODS, MINUTE, SECOND, millis
from ledger.store.link import Link
from ledger.store.script import Call, Script

_SCRIPTS = {
    name: Script("queue", name)
    for name in ("enqueue", "claim", "defer", "peek", "settle", "postpone", "status", "mark")
}
_POSTPONEMENT = 60 * MINUTE
_REVISIT = 30 * SECOND


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    quiet: float = 1.5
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
    unreadable_shoppers: int
    """Shoppers whom the sweep has put off, because their records are damaged or of a later format."""
    oldest_change_seconds: float
    """How long the oldest change of a profile has waited to be sent."""


@dataclass(frozen=True)
class Standing:
    """What a commit left of a shopper, as far as the queue needs to know."""

    unread: list[str]
    parked: list[str]
    """Session keys."""
    held: bool
    arrived: bool
    """Whether a message came between the load and the commit."""
    sweep: int | None
    """When something first expires."""
    whole: bool
    """Whether `sweep` is for all of the shopper's records, and not only for those that were loaded."""
    edition: str
    changed: bool
    """The profile's edition, and whether this commit has made it."""


class Backlog:
    def __init__(self, link: Link, timing: Timing) -> None:
        self._link = link
        self._timing = timing

    async def add(
        self,
        sessions: Mapping[str, Collection[str]],
        now: datetime,
        *,
        bulk: bool = False,
        life: int = DEFAULT_PERIODS.unread_text,
    ) -> None:
        """Queue shoppers, each with the keys of the sessions that have news, which may wait for `life`."""
        await self._run(
            "enqueue",
            millis(now),
            durable=True,
            shoppers=sessions,
            stamp=token_hex(4),
            text_until=str(millis(now) + life),
            quiet=self._timing.quiet * SECOND,
            latest=self._timing.latest * SECOND,
            bulk=bulk,
        )

    async def claim(self, now: datetime, in_flight: int = 512, bulk_in_flight: int = 32) -> list[str]:
        """The shoppers to announce now. Any number of workers may ask; each shopper goes to one.

        At most `in_flight` are announced and not yet read, so a backlog waits here and cannot feed
        itself. Bulk work fills up to `bulk_in_flight` only, which bounds what a live session waits behind.
        """
        claimed = await self._run(
            "claim",
            millis(now),
            in_flight=in_flight,
            bulk_in_flight=bulk_in_flight,
            lease=self._timing.lease * SECOND,
            longest_lease=self._timing.longest_lease * SECOND,
        )
        return [shopper.decode() for shopper in dict.fromkeys(claimed)]

    async def defer(self, shopper_ids: Sequence[str], until: datetime) -> None:
        """Hand back announced shoppers unread, as in a model outage. It counts against nobody."""
        await self._run("defer", millis(until), shoppers=shopper_ids)

    async def place(self, shopper_id: str, begun: datetime | None = None) -> str:
        """Take this before loading a shopper, and give it to `settle` after the commit.

        Give `begun` for a commit of all their records: then the sweep follows up if `settle` never comes.
        """
        revisit = begun is not None and str(millis(begun) + _REVISIT)
        place: bytes = await self._run("peek", 0, shopper=shopper_id, revisit=revisit)
        return place.decode()

    async def mark_changed(self, shopper_ids: Collection[str], now: datetime) -> None:
        """Have a change sent for each of these, whatever has become of their profiles."""
        await self._run("mark", millis(now), durable=True, shoppers=list(shopper_ids))

    async def settle(
        self,
        shopper_id: str,
        place: str,
        left: Standing,
        now: datetime,
        *,
        lease: bool,
        bulk: bool,
        wait: float,
    ) -> None:
        """Bring the queue into line with a commit. `lease` ends the shopper's lease too."""
        await self._run(
            "settle",
            millis(now),
            durable=False,
            **vars(left) | {"sweep": str(left.sweep or "")},
            shopper=shopper_id,
            place=place,
            stamp=token_hex(4),
            lease=lease,
            bulk=bulk,
            due=str(millis(now) + round(wait * SECOND)),
        )

    async def expired(self, now: datetime, limit: int) -> list[str]:
        """Shoppers for whom something has expired, the longest ago first."""
        sweep = (await self._link.keys()).queue("sweep")
        due = await self._link.call("ZRANGEBYSCORE", sweep, "-inf", millis(now), "LIMIT", 0, limit)
        return [shopper.decode() for shopper in due]

    async def postpone(self, shopper_id: str, now: datetime) -> None:
        """Move a shopper who cannot be read out of the sweep's way, until a release that can read them."""
        await self._run("postpone", millis(now), shopper=shopper_id, due=str(millis(now) + _POSTPONEMENT))

    async def status(self, now: datetime) -> Status:
        shoppers, sessions, parked, bulk, leased, unreadable, overdue, *oldest = await self._run(
            "status", millis(now)
        )
        unread, late, unsent = (max(millis(now) - float(at), 0) / SECOND for at in oldest)
        return Status(shoppers, sessions, parked, bulk, leased, unread, overdue, late, unreadable, unsent)

    async def parked(self) -> AsyncIterator[tuple[str, str | None]]:
        """The shopper id and session id of each parked session."""
        async for member in self._members("parked"):
            shopper_id, session = member.split("\t")
            yield shopper_id, session[2:] if session.startswith("s:") else None

    def shoppers(self) -> AsyncIterator[str]:
        """Everyone of whom anything is held. A shopper may come twice."""
        return self._members("sweep")

    async def held(self) -> int:
        """How many `shoppers` there are."""
        number: int = await self._link.call("ZCARD", (await self._link.keys()).queue("sweep"))
        return number

    async def page(self, cursor: int, name: str = "sweep", count: int = 1_000) -> tuple[int, list[str]]:
        """One step of `shoppers`. The cursor is 0 before the first and after the last."""
        key = (await self._link.keys()).queue(name)
        cursor, members = await self._link.call("ZSCAN", key, cursor, "COUNT", count)
        return cursor, [member.decode() for member, _ in members]

    async def _members(self, name: str) -> AsyncIterator[str]:
        cursor = None
        while cursor != 0:
            cursor, members = await self.page(cursor or 0, name)
            for member in members:
                yield member

    async def _run(self, script: str, now: int, *, durable: bool = False, **job: Any) -> Any:
        # Times go as strings: Lua would print a large number as 1.79e+12.
        argument = to_json({"now": str(now), "queues_until": str(now + COMMAND_LIFE), **job})
        call = Call((await self._link.keys()).queues, [argument])
        [result] = await self._link.run(_SCRIPTS[script], [call], durable=durable)
        return result
