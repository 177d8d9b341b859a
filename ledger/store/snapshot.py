"""A shopper's records loaded from Redis, and the writes that save what has changed in them.

A commit loads only the sessions that it touches, so a year of history does not slow the next message.
"""

from collections.abc import Iterator
from datetime import datetime
from secrets import token_hex
from typing import Any, Self

from redis.asyncio import Redis

from ledger.core.clock import COMMAND_LIFE, DAY, EVIDENCE_LIFE, SESSION_GAP, millis
from ledger.core.controls import Controls
from ledger.core.history import History
from ledger.core.policy import Policy
from ledger.core.records import Arrival, Head, Session, Texts, session_key
from ledger.store import keys
from ledger.store.keys import Keys
from schemas.profile import Ledger, Profile

UNREAD_SESSIONS_LOADED = 16

Write = list[str]


class Snapshot:
    def __init__(self, redis: Redis, shopper_id: str, policy: Policy, *, whole: bool) -> None:
        self._redis = redis
        self.keys = Keys(shopper_id)
        self.whole = whole
        self.history = History(shopper_id, policy)
        self.head = Head(v=1, revision="")
        self.head_seen = self.controls_seen = ""
        self.inbox_seen: list[str] = []
        self._profile: bytes | None = None
        self._sessions: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._had_claims = False
        self._counts = (0, 0)

    async def load(self) -> Self:
        async with self._redis.pipeline() as pipe:
            pipe.mget(self.keys.head, self.keys.controls, self.keys.profile)
            pipe.hvals(self.keys.inbox)
            if self.whole:
                pipe.hgetall(self.keys.sessions)
                pipe.hgetall(self.keys.texts)
            (head, controls, self._profile), inbox, *hashes = await pipe.execute()
        history = self.history
        if head:
            self.head_seen, self.head = head.decode(), Head.model_validate_json(head)
        if controls:
            self.controls_seen, history.controls = controls.decode(), Controls.model_validate_json(controls)
        history.inbox = [Arrival.model_validate_json(arrival) for arrival in inbox]
        history.last_run, history.model = self.head.last_run, self.head.model
        self.inbox_seen = [arrival.key for arrival in history.inbox]
        if head:
            self._sessions, self._texts = map(_decoded, hashes or await self._touched())
        history.sessions = [Session.model_validate_json(session) for session in self._sessions.values()]
        for texts in self._texts.values():
            history.texts.update(Texts.model_validate_json(texts).texts)
        self._had_claims = any(session.has_claims for session in history.sessions)
        self._counts = history.counts()
        return self

    async def _touched(self) -> list[dict[bytes, bytes | None]]:
        """The sessions that new messages may belong to, and the newest unread ones."""
        inbox = self.history.inbox
        wanted = {session_key(new.session).encode() for new in inbox if new.session}
        wanted.update(key.encode() for key in self.head.unread[-UNREAD_SESSIONS_LOADED:])
        if times := [new.at for new in inbox if new.session is None]:
            later: Any = await self._redis.zrangebyscore(self.keys.gaps, min(times) - SESSION_GAP, "+inf")
            wanted.update(key for key in later if int(key[2:]) <= max(times) + SESSION_GAP)
        if not (fields := list(wanted)):
            return [{}, {}]
        async with self._redis.pipeline() as pipe:
            pipe.hmget(self.keys.sessions, fields)
            pipe.hmget(self.keys.texts, fields)
            return [dict(zip(fields, values, strict=True)) for values in await pipe.execute()]

    @property
    def loaded(self) -> set[str]:
        """The keys of the sessions that were stored before."""
        return set(self._sessions)

    async def writes(self, unread: list[str], now: datetime) -> list[Write]:
        """What saves the settled history. `unread` are the keys of its sessions that still need reading."""
        history, head = self.history, self.head
        sessions, queries = history.counts()
        until = max((s.entries[-1].at + EVIDENCE_LIFE for s in history.sessions), default=0)
        known = self.loaded.union(unread)
        self.head = Head(
            v=1,
            revision=token_hex(8),
            sessions=head.sessions - self._counts[0] + sessions,
            queries=head.queries - self._counts[1] + queries,
            until=until if self.whole else max(until, head.until),
            last_run=history.last_run,
            model=history.model,
            unread=[*(key for key in head.unread if not self.whole and key not in known), *unread],
        )
        own = self.keys
        writes = [["HDEL", own.inbox, key] for key in self.inbox_seen]
        if self.head.until:
            profile = history.publish(await self._ledger(now), self.head.sessions, self.head.queries)
            writes += [
                ["SET", own.head, self.head.stored()],
                ["SET", own.profile, profile.model_dump_json()] if profile else ["DEL", own.profile],
                *self._session_writes(),
                *self._text_writes(),
                *(["PEXPIREAT", key, str(self.head.until)] for key in own.lasting),
            ]
        else:
            writes.append(["DEL", own.texts, *own.lasting])
        return [*writes, *self._control_writes(now), *self._sweep_writes(now)]

    async def _ledger(self, now: datetime) -> Ledger:
        if self.whole or not self.head_seen:
            return self.history.ledger(now)
        if self._profile and not self._had_claims and not any(s.has_claims for s in self.history.sessions):
            return Profile.model_validate_json(self._profile).ledger
        claimed: Any = await self._redis.smembers(self.keys.claimed)
        rest = [key for key in claimed if key.decode() not in self._sessions]
        stored: Any = await self._redis.hmget(self.keys.sessions, rest) if rest else []
        return self.history.ledger(now, (Session.model_validate_json(s) for s in stored if s))

    def _session_writes(self) -> Iterator[Write]:
        own, sessions = self.keys, {session.key: session for session in self.history.sessions}
        for key in self._sessions.keys() - sessions.keys():
            yield from (["HDEL", own.sessions, key], ["ZREM", own.gaps, key], ["SREM", own.claimed, key])
        for key, session in sessions.items():
            if (stored := session.stored()) != self._sessions.get(key):
                yield ["HSET", own.sessions, key, stored]
                yield ["SADD" if session.has_claims else "SREM", own.claimed, key]
                if session.id is None:
                    yield ["ZADD", own.gaps, str(session.entries[-1].at), key]

    def _text_writes(self) -> Iterator[Write]:
        texts, key = self.history.texts, self.keys.texts
        held = {
            session.key: Texts(v=1, texts=own).stored()
            for session in self.history.sessions
            if (own := {entry.key: texts[entry.key] for entry in session.entries if entry.key in texts})
        }
        yield from (["HDEL", key, gone] for gone in self._texts.keys() - held.keys())
        yield from (["HSET", key, name, new] for name, new in held.items() if new != self._texts.get(name))
        if texts:
            expire = ["PEXPIREAT", key, str(max(text.until for text in texts.values()))]
            # Sessions that were not loaded may hold text for longer, so then the expiry only grows.
            yield from [expire] if self.whole else [[*expire, "NX"], [*expire, "GT"]]

    def _control_writes(self, now: datetime) -> Iterator[Write]:
        controls = self.history.controls
        if controls.last_stamp:
            yield ["SET", self.keys.controls, controls.stored()]
            if not controls.paused:
                # In a replay, a `resume` of long ago must wait for its pause, which would else never end.
                until = max(controls.last_stamp + COMMAND_LIFE, self.head.until + DAY, millis(now) + DAY)
                yield ["PEXPIREAT", self.keys.controls, str(until)]

    def _sweep_writes(self, now: datetime) -> Iterator[Write]:
        history = self.history
        if self.whole or not self.head.until:
            yield ["ZREM", keys.SWEEP, history.shopper_id]
        if first := min(history.retention(now).expiries(history.sessions, history.texts), default=0):
            yield ["ZADD", keys.SWEEP, "LT", str(first), history.shopper_id]


def _decoded(stored: dict[bytes, bytes | None]) -> dict[str, str]:
    return {key.decode(): value.decode() for key, value in stored.items() if value}
