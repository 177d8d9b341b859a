"""The ledger in Redis.

Not a Faust table: a changelog would keep erased text, and its replay would bring deleted keys back.
Every method raises `RedisError` where Redis fails, and is safe to call again.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from time import monotonic
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import to_json
from redis.asyncio import Redis
from redis.exceptions import RedisError

from ledger.core import visits
from ledger.core.admission import Outcome, admit
from ledger.core.clock import DAY, Periods, millis, moment
from ledger.core.controls import Controls
from ledger.core.corrections import SetRefused, check, entry_of, obstacle
from ledger.core.history import History, Readings
from ledger.core.policy import DEFAULT_POLICY, Policy
from ledger.core.records import Arrival, session_key
from ledger.core.segments import Segment
from ledger.store import guests, periods
from ledger.store.backlog import DEFAULT_TIMING, Backlog, Timing
from ledger.store.conversations import ConversationStore
from ledger.store.keys import Keys, profile_key
from ledger.store.link import Link
from ledger.store.script import Call, Script
from ledger.store.snapshot import Narrow, Overtaken, Snapshot
from schemas.events import Command, Erase, Message, SetFact
from schemas.private import Explanation, Export
from schemas.profile import Profile

ATTEMPTS = 20
SEGMENTS_A_TURN = 8
PERIODS_SECONDS = 10.0
PROFILES_A_BATCH = 1_000
REACH = 80
"""Messages loaded on each side of a new one: enough for type-ahead and, as a rule, for a fixed cut."""

_NO_CONTROLS = Controls(v=1)
_GET, _STORE = Script("get"), Script("store")
_Result = TypeVar("_Result")


class Contended(RedisError):
    """Other writers kept changing the same shopper. Retry later."""


@dataclass(frozen=True)
class Committed:
    read: list[Segment]
    """Segments whose reading was taken. One that was overtaken is in neither list."""
    parked: list[Segment]
    """Segments that have just failed for the last time."""


class Table:
    def __init__(
        self, link: Link | Redis, policy: Policy = DEFAULT_POLICY, timing: Timing = DEFAULT_TIMING
    ) -> None:
        """A bare client will do for one primary. The caller closes either."""
        self.link = link if isinstance(link, Link) else Link(link)
        self.redis = self.link.redis
        self.policy = policy
        self.timing = timing
        self.backlog = Backlog(self.link, timing)
        self.conversations = ConversationStore(self.link, policy)
        self._periods_until = 0.0

    async def current_policy(self) -> Policy:
        """`policy`, with the deployment's periods once a worker has set them."""
        if monotonic() >= self._periods_until:
            self._follow(await periods.read(self.link) or self.policy.periods)
        return self.policy

    async def keep_periods(self, **changes: int) -> None:
        """Renew the deployment's periods, with these changed. Where it has none, it gets ours."""
        self._follow(await periods.keep(self.link, self.policy.periods, **changes))

    def _follow(self, found: Periods) -> None:
        if found != self.policy.periods:
            self.policy = replace(self.policy, periods=found)
        self._periods_until = monotonic() + PERIODS_SECONDS

    async def store(self, messages: Sequence[Message], now: datetime, *, bulk: bool = False) -> list[Outcome]:
        """Store a batch unread, and queue its shoppers. Messages need their `at`.

        `bulk` work is announced only while live work leaves room.
        """
        keys, time, policy = await self.link.keys(), millis(now), await self.current_policy()
        life = policy.periods.unread_text
        await guests.note(self.link, visits.of_guests(messages), life + 2 * DAY)
        for _ in range(ATTEMPTS):
            seen = await self._controls(keys, {m.shopper_id for m in messages if m.shopper_id})
            controls = {
                shopper: Controls.model_validate_json(seen[shopper]) for shopper in seen if seen[shopper]
            }
            outcomes: list[Outcome] = []
            arrivals: dict[str, list[Arrival]] = {}
            hidden: dict[str, list[Arrival]] = {}
            for message in messages:
                shopper = message.shopper_id or ""
                outcome, arrival = admit(message, controls.get(shopper, _NO_CONTROLS), policy, time)
                outcomes.append(outcome)
                if arrival:
                    (hidden if outcome == "hidden" else arrivals).setdefault(shopper, []).append(arrival)
            calls = [
                _inbox_call(keys, group, seen, arrivals, time + life) for group in _by_slot(keys, arrivals)
            ]
            stored = await self.link.run(_STORE, calls, durable=True) if calls else []
            if arrivals:
                news = {id: _sessions(new) for id, new in arrivals.items()}
                await self.backlog.add(news, now, bulk=bulk, life=min(life, policy.periods.evidence))
            if all(stored):
                for shopper, new in hidden.items():
                    await self._place_hidden(shopper, new, now, bulk=bulk)
                return outcomes
        raise Contended("commands kept overtaking a batch of messages")

    async def unread(self, shopper_id: str, now: datetime) -> list[Segment]:
        """One turn's worth of a shopper's unread segments. Follow it with `commit`, also when it is empty."""

        async def look(reach: int | None) -> list[Segment]:
            snapshot = await self._load(shopper_id, reach)
            snapshot.settle(now)
            return snapshot.history.pending()[:SEGMENTS_A_TURN]

        return await _attempt(look, REACH)

    async def commit(self, shopper_id: str, readings: Readings, now: datetime) -> Committed:
        """Save readings, profile and unread mark at once, and then end the shopper's lease.

        A crash before it leaves the shopper unread; after it, a second announcement finds nothing to do.
        What is still unread is queued again behind other shoppers.
        """
        failed = None in readings.values()

        async def save(reach: int | None) -> Committed:
            place = await self.backlog.place(shopper_id)
            snapshot = await self._load(shopper_id, reach)
            taken = snapshot.history.record(readings, now)
            left = await snapshot.commit(now, exclusive=False)
            # A failed or overtaken reading is still live work; the rest of a long history is not.
            bulk, wait = not failed and len(taken) == len(readings), self.timing.retry if failed else 0
            await self.backlog.settle(shopper_id, place, left, now, lease=True, bulk=bulk, wait=wait)
            return Committed([s for s in taken if readings[s.id]], [s for s in taken if s.parked])

        return await _attempt(save, REACH)

    async def apply(self, command: Command, now: datetime) -> None:
        """Carry out a stamped command at once. Applying it again changes nothing."""
        if (shopper_id := command.shopper_id) is None:
            return
        change = partial(History.apply, command=command, now=now)
        try:
            await self._rewrite(shopper_id, now, change)
        except ValidationError:
            # Records that cannot be read must still be erasable, but not by the replay of an old erase.
            controls = await self.controls(shopper_id)
            if not isinstance(command, Erase) or millis(command.at or now) <= controls.erased:
                raise
            await self.link.call("DEL", *(await self.link.keys()).of(shopper_id).erasable)
            await self._rewrite(shopper_id, now, change)

    async def vet(self, command: SetFact, now: datetime, *, live: bool = False) -> bool:
        """Whether a stamped and cleaned `set` is new. Raises `SetRefused` where it may not be held.

        One that is `live` has a sender who waits, and is refused too where it would have no effect for now.
        """
        check(command, self.policy.vocabulary)
        history, entry = (await self._load(command.shopper_id or "", None)).history, entry_of(command)
        if reason := obstacle(entry, history.retention(now)):
            raise SetRefused("not_stored", f"Not stored: {reason}")
        if live and history.is_ambiguous(command, now):
            raise SetRefused("not_stored", "Not stored: the person could be either of two, so give a name")
        return all(held.key != entry.key for session in history.sessions for held in session.entries)

    async def last_event(self, shopper_id: str, now: datetime) -> datetime:
        """The time of the latest message or `set` that is held."""
        history = (await self._load(shopper_id, None)).history
        history.settle(now)
        return moment(max((session.entries[-1].at for session in history.sessions), default=0))

    async def reread(self, shopper_id: str, now: datetime, withdraw: str | None = None) -> None:
        """Queue a shopper's held text for the running model, and drop the claims of model `withdraw`."""
        await self._rewrite(shopper_id, now, lambda history: history.reread(now, withdraw), bulk=True)

    async def unpark(self, shopper_id: str, now: datetime) -> None:
        await self._rewrite(shopper_id, now, History.unpark)

    async def sweep(self, now: datetime, limit: int = 100) -> int:
        """Rewrite up to `limit` shoppers for whom something has expired, and say how many were due."""
        due = await self.backlog.expired(now, limit)
        await self.refresh(due, now)
        return len(due)

    async def refresh(self, shopper_ids: Iterable[str], now: datetime) -> None:
        """Store these shoppers anew, by today's clock, format and rules."""
        for shopper_id in shopper_ids:
            try:
                await self._rewrite(shopper_id, now, lambda _: None, bulk=True)
            except ValidationError:
                # They would stay first in line, and keep everyone else's text alive.
                await self.backlog.postpone(shopper_id, now)

    async def profile(self, shopper_id: str) -> Profile | None:
        stored = await self.link.call("GET", profile_key(shopper_id))
        return None if stored is None else Profile.model_validate_json(stored)

    async def profiles(self) -> AsyncIterator[dict[bytes, bytes]]:
        """Every profile as it is stored, by its key, in batches. One that is there throughout is not missed.

        It walks the sweep's index: the worker's user may not SCAN, and most keys are no profiles.
        """
        index, prefix, cursor = (await self.link.keys()).queue("sweep"), profile_key("").encode(), None
        while cursor != 0:
            # All stays in bytes: decoding the ids would cost as much as the rest.
            cursor, members = await self.link.call("ZSCAN", index, cursor or 0, "COUNT", PROFILES_A_BATCH)
            keys = [prefix + shopper for shopper, _ in members]
            found = await self.link.get_many(keys) if keys else []
            yield {key: stored for key, stored in zip(keys, found, strict=True) if stored}

    async def controls(self, shopper_id: str) -> Controls:
        stored = await self.link.call("GET", (await self.link.keys()).of(shopper_id).controls)
        return Controls.model_validate_json(stored) if stored else _NO_CONTROLS

    async def explain(self, shopper_id: str, now: datetime, *, after: Command | None = None) -> Explanation:
        """With `after`, as it would be after that stamped command, which is not carried out."""
        history = (await self._load(shopper_id, None)).history
        if after:
            history.apply(after, now)
        return history.explain(now)

    async def export(self, shopper_id: str, now: datetime) -> Export:
        history = (await self._load(shopper_id, None)).history
        # Dumped before anything settles, so that text which the sweep has not reached yet is shown too.
        records: dict[str, object] = {
            "inbox": [arrival.model_dump() for arrival in history.inbox],
            "sessions": [session.model_dump() for session in history.sessions],
            "texts": {key: text.model_dump() for key, text in history.texts.items()},
            "controls": history.controls.model_dump(),
            "conversations": await self.conversations.export(shopper_id),
        }
        profile = await self.profile(shopper_id)
        return Export(exported_at=now, profile=profile, explanation=history.explain(now), records=records)

    def shoppers(self) -> AsyncIterator[str]:
        """Everyone of whom anything is held. A shopper may come twice."""
        return self.backlog.shoppers()

    async def _controls(self, keys: Keys, shopper_ids: Iterable[str]) -> dict[str, str]:
        """As stored, or empty."""
        groups = _by_slot(keys, shopper_ids)
        found = await self.link.run(_GET, [Call([keys.of(id).controls for id in group]) for group in groups])
        return {
            shopper: (value or b"").decode()
            for group, values in zip(groups, found, strict=True)
            for shopper, value in zip(group, values, strict=True)
        }

    async def _load(self, shopper_id: str, reach: int | None) -> Snapshot:
        own = (await self.link.keys()).of(shopper_id)
        return await Snapshot(self.link, own, shopper_id, await self.current_policy()).load(reach)

    async def _place_hidden(self, shopper_id: str, new: list[Arrival], now: datetime, *, bulk: bool) -> None:
        """These skip the inbox, so that their words never reach Redis."""
        await self._rewrite(shopper_id, now, lambda history: history.inbox.extend(new), bulk=bulk)

    async def _rewrite(
        self, shopper_id: str, now: datetime, change: Callable[[History], None], *, bulk: bool = False
    ) -> None:
        async def save(reach: int | None) -> None:
            place = await self.backlog.place(shopper_id, now)
            snapshot = await self._load(shopper_id, reach)
            change(snapshot.history)
            left = await snapshot.commit(now, exclusive=True)
            await self.backlog.settle(shopper_id, place, left, now, lease=False, bulk=bulk, wait=0)

        await _attempt(save, None)


async def _attempt(work: Callable[[int | None], Awaitable[_Result]], reach: int | None) -> _Result:
    for _ in range(ATTEMPTS):
        try:
            return await work(reach)
        except Narrow:
            reach = reach * 4 if reach and reach < 64 * REACH else None
        except Overtaken:
            continue
    raise Contended("other writers kept overtaking a commit")


def _by_slot(keys: Keys, shopper_ids: Iterable[str]) -> list[list[str]]:
    """Groups that one script can reach, small enough for Lua's `unpack`."""
    slots = defaultdict(list)
    for shopper_id in shopper_ids:
        slots[keys.slot(shopper_id)].append(shopper_id)
    return [ids[start : start + 1_000] for ids in slots.values() for start in range(0, len(ids), 1_000)]


def _inbox_call(
    keys: Keys,
    group: list[str],
    controls: Mapping[str, str],
    arrivals: Mapping[str, list[Arrival]],
    until: int,
) -> Call:
    shoppers = [
        {"controls": controls[id], "arrivals": {new.key: new.stored() for new in arrivals[id]}}
        for id in group
    ]
    names = [key for own in map(keys.of, group) for key in (own.controls, own.inbox)]
    return Call(names, [to_json({"shoppers": shoppers, "text_until": str(until)})])


def _sessions(arrivals: list[Arrival]) -> Collection[str]:
    return {session_key(new.session) if new.session else "g:" for new in arrivals}
