"""The ledger in Redis.

Not a Faust table: a changelog would keep erased text, and its replay would bring deleted keys back.
Every method raises `RedisError` where Redis fails, and is safe to call again.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError
from redis.asyncio import Redis
from redis.exceptions import RedisError

from ledger.core.admission import Outcome, admit
from ledger.core.clock import SECOND, UNREAD_TEXT_LIFE, millis
from ledger.core.controls import Controls
from ledger.core.history import History, Readings
from ledger.core.policy import DEFAULT_POLICY, Policy
from ledger.core.records import Arrival, session_key
from ledger.core.segments import Segment
from ledger.store import keys
from ledger.store.backlog import DEFAULT_TIMING, Backlog, Timing
from ledger.store.keys import Keys, profile_key
from ledger.store.script import Script
from ledger.store.snapshot import Snapshot
from schemas.events import Command, Erase, Message
from schemas.private import Explanation, Export
from schemas.profile import Profile

ATTEMPTS = 20
SEGMENTS_A_TURN = 8

_NO_CONTROLS = Controls(v=1)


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
        self, redis: Redis, policy: Policy = DEFAULT_POLICY, timing: Timing = DEFAULT_TIMING
    ) -> None:
        """`redis` must return bytes, as it does by default."""
        self.redis = redis
        self.policy = policy
        self.timing = timing
        self.backlog = Backlog(redis, timing)
        self._store = Script(redis, "store")
        self._commit = Script(redis, "commit")

    async def store(self, messages: Sequence[Message], now: datetime, *, bulk: bool = False) -> list[Outcome]:
        """Store a batch and mark it unread in one atomic write. Messages need their `at`.

        `bulk` work is announced only while live work leaves room.
        """
        time = millis(now)
        names = {shopper: Keys(shopper).controls for shopper in {m.shopper_id for m in messages} if shopper}
        for _ in range(ATTEMPTS):
            stored: Any = await self.redis.mget(list(names.values())) if names else []
            seen = {shopper: value.decode() for shopper, value in zip(names, stored, strict=True) if value}
            controls = {shopper: Controls.model_validate_json(value) for shopper, value in seen.items()}
            outcomes: list[Outcome] = []
            arrivals: dict[str, list[Arrival]] = {}
            hidden: dict[str, list[Arrival]] = {}
            for message in messages:
                shopper = message.shopper_id or ""
                outcome, arrival = admit(message, controls.get(shopper, _NO_CONTROLS), self.policy, time)
                outcomes.append(outcome)
                if arrival:
                    (hidden if outcome == "hidden" else arrivals).setdefault(shopper, []).append(arrival)
            if not arrivals or await self._store(
                time,
                controls={names[shopper]: seen.get(shopper, "") for shopper in arrivals},
                shoppers=[_inbox_job(shopper, new) for shopper, new in arrivals.items()],
                text_until=str(time + UNREAD_TEXT_LIFE),
                quiet=self.timing.quiet * SECOND,
                latest=self.timing.latest * SECOND,
                bulk=bulk,
            ):
                for shopper, new in hidden.items():
                    await self._place_hidden(shopper, new, now, bulk=bulk)
                return outcomes
        raise Contended("commands kept overtaking a batch of messages")

    async def unread(self, shopper_id: str, now: datetime) -> list[Segment]:
        """One turn's worth of a shopper's unread segments. Follow it with `commit`, also when it is empty."""
        snapshot = await self._load(shopper_id, whole=False)
        return snapshot.history.unread(now)[:SEGMENTS_A_TURN]

    async def commit(self, shopper_id: str, readings: Readings, now: datetime) -> Committed:
        """Save readings, profile and unread mark at once, and end the shopper's lease.

        A crash before it leaves the shopper unread; after it, a second announcement finds nothing to do.
        What is still unread is queued again behind other shoppers.
        """
        failed = None in readings.values()
        for _ in range(ATTEMPTS):
            snapshot = await self._load(shopper_id, whole=False)
            taken = snapshot.history.record(readings, now)
            # A failed or overtaken reading is still live work; the rest of a long history is not.
            bulk = not failed and len(taken) == len(readings)
            if await self._save(snapshot, now, bulk=bulk, wait=self.timing.retry if failed else 0):
                return Committed([s for s in taken if readings[s.id]], [s for s in taken if s.parked])
        raise Contended("other writers kept overtaking a commit")

    async def apply(self, command: Command, now: datetime) -> None:
        """Carry out a stamped command at once. Applying it again changes nothing."""
        if (shopper_id := command.shopper_id) is None:
            return
        change = partial(History.apply, command=command, now=now)
        try:
            await self._rewrite(shopper_id, now, change)
        except ValidationError:
            # Records that cannot be read must still be erasable, but not by the replay of an old erase.
            own = Keys(shopper_id)
            stored = await self.redis.get(own.controls)
            controls = Controls.model_validate_json(stored) if stored else _NO_CONTROLS
            if not isinstance(command, Erase) or controls.after(command, millis(now)) == controls:
                raise
            await self.redis.delete(own.inbox, own.texts, *own.lasting)
            await self._rewrite(shopper_id, now, change)

    async def reread(self, shopper_id: str, now: datetime, withdraw: str | None = None) -> None:
        """Queue a shopper's held text for the running model, and drop the claims of model `withdraw`."""
        await self._rewrite(shopper_id, now, lambda history: history.reread(now, withdraw), bulk=True)

    async def unpark(self, shopper_id: str, now: datetime) -> None:
        await self._rewrite(shopper_id, now, History.unpark)

    async def sweep(self, now: datetime, limit: int = 100) -> int:
        """Rewrite up to `limit` shoppers for whom something has expired, and say how many."""
        due: Any = await self.redis.zrangebyscore(keys.SWEEP, "-inf", millis(now), start=0, num=limit)
        unreadable = None
        for shopper_id in due:
            try:
                await self._rewrite(shopper_id.decode(), now, lambda _: None)
            except ValidationError as error:
                # A damaged record stays first in line, and must not keep everyone else's text alive.
                unreadable = error
        if unreadable:
            raise unreadable
        return len(due)

    async def profile(self, shopper_id: str) -> Profile | None:
        stored = await self.redis.get(profile_key(shopper_id))
        return None if stored is None else Profile.model_validate_json(stored)

    async def explain(self, shopper_id: str, now: datetime) -> Explanation:
        return (await self._load(shopper_id, whole=True)).history.explain(now)

    async def export(self, shopper_id: str, now: datetime) -> Export:
        history = (await self._load(shopper_id, whole=True)).history
        # Dumped before anything settles, so that text which the sweep has not reached yet is shown too.
        records: dict[str, object] = {
            "inbox": [arrival.model_dump() for arrival in history.inbox],
            "sessions": [session.model_dump() for session in history.sessions],
            "texts": {key: text.model_dump() for key, text in history.texts.items()},
            "controls": history.controls.model_dump(),
        }
        profile = await self.profile(shopper_id)
        return Export(exported_at=now, profile=profile, explanation=history.explain(now), records=records)

    async def shoppers(self) -> AsyncIterator[str]:
        """Everyone of whom anything is held. A shopper may come twice."""
        async for shopper_id, _ in self.redis.zscan_iter(keys.SWEEP):
            yield shopper_id.decode()

    async def _load(self, shopper_id: str, *, whole: bool) -> Snapshot:
        return await Snapshot(self.redis, shopper_id, self.policy, whole=whole).load()

    async def _place_hidden(self, shopper_id: str, new: list[Arrival], now: datetime, *, bulk: bool) -> None:
        """These skip the inbox, so that their words never reach Redis."""
        await self._rewrite(shopper_id, now, lambda history: history.inbox.extend(new), bulk=bulk)

    async def _rewrite(
        self, shopper_id: str, now: datetime, change: Callable[[History], None], *, bulk: bool = False
    ) -> None:
        for _ in range(ATTEMPTS):
            snapshot = await self._load(shopper_id, whole=True)
            change(snapshot.history)
            if await self._save(snapshot, now, bulk=bulk):
                return
        raise Contended("other writers kept overtaking a change")

    async def _save(self, snapshot: Snapshot, now: datetime, *, bulk: bool, wait: float = 0) -> bool:
        history, own = snapshot.history, snapshot.keys
        history.settle(now)
        waiting = {session.key: history.waiting(session) for session in history.sessions}
        unread = [key for key, segments in waiting.items() if not all(s.parked for s in segments)]
        writes = await snapshot.writes(unread, now)
        saved = await self._commit(
            millis(now),
            shopper=history.shopper_id,
            whole=snapshot.whole,
            head=own.head,
            head_seen=snapshot.head_seen,
            controls=own.controls,
            controls_seen=snapshot.controls_seen,
            inbox=own.inbox,
            inbox_seen=len(snapshot.inbox_seen),
            writes=writes,
            unread=snapshot.head.unread,
            unparked=list(snapshot.loaded),
            parked=[key for key, segments in waiting.items() if any(s.parked for s in segments)],
            bulk=bulk,
            due=str(millis(now) + round(wait * SECOND)),
        )
        return bool(saved)


def _inbox_job(shopper_id: str, arrivals: list[Arrival]) -> dict[str, object]:
    return {
        "id": shopper_id,
        "inbox": Keys(shopper_id).inbox,
        "arrivals": {arrival.key: arrival.stored() for arrival in arrivals},
        "sessions": list({session_key(new.session) if new.session else "g:" for new in arrivals}),
    }
