"""The copilot's conversations. Redis has their messages, and a process replays those that it has not heard.

What Redis may not or cannot take, as from a paused shopper or in an outage, stays in this process alone.
"""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar
from uuid import uuid4

from pydantic import Field, ValidationError
from redis.exceptions import RedisError

from copilot import MAX_MESSAGE, Catalog, Copilot, Reply
from copilot.memory.rollout import Arm
from copilot.memory.service import HintService, HintsRequest
from language.identifiers import blot
from ledger.core.clock import CONVERSATION_LIFE, SECOND, millis
from ledger.store.conversations import Conversation, ConversationStore, Said, Stored
from schemas.base import Shape
from schemas.events import Id, ShopperId
from schemas.profile import Profile
from shopper_ledger.api.watch.requests import log

MOST = 1_000
"""Conversations that a process keeps at hand."""
COPY_SECONDS = 5 * 60
"""How long it keeps an idle one that Redis has too."""
REDIS_SECONDS = 0.5
_ATTEMPTS = 3

_Key = tuple[str | None, str]
_Result = TypeVar("_Result")


class Turn(Shape):
    """One message to the copilot."""

    shopper_id: ShopperId = Field(None, description="Absent for a guest, who gets no memory.")
    session_id: Id = Field(description="A new id starts a new conversation.")
    query: str = Field(max_length=MAX_MESSAGE)
    limit: int = Field(10, ge=1, le=100)


class Answer(Reply):
    """The copilot's reply, with the shopper's arm."""

    arm: Arm
    query_id: str = Field(description="Log it with this search's clicks and saves.")


@dataclass
class _Copy:
    """What this process knows of a conversation."""

    name: str = field(default_factory=lambda: uuid4().hex)
    """The copilot's name for it."""
    heard: list[str] = field(default_factory=list)
    """The ids of the latest turns that the copilot has had."""
    whole: Conversation = field(default_factory=lambda: Conversation(v=1, until=0, epoch="", turns=[]))
    unsaved: list[Said] = field(default_factory=list)
    private: bool = False
    """It has words that must never be stored."""
    blind_since: int | None = None
    """Since when it has gone on without sight of the shopper's commands."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    ending: asyncio.TimerHandle | None = None

    def is_ended(self, stored: Stored) -> bool:
        if self.blind_since is not None and stored.controls.last_stamp >= self.blind_since:
            return True
        return self.whole.epoch not in ("", stored.controls.epoch)

    def clear(self) -> None:
        blank = _Copy()
        self.heard, self.whole, self.unsaved, self.private = [], blank.whole, [], False

    def follow(self, stored: Stored) -> None:
        """Take what other processes have added, and put our own unsaved turns after it."""
        whole = stored.conversation.after(self.unsaved) if stored.conversation else self.whole
        self.whole, self.blind_since = whole.model_copy(update={"epoch": stored.controls.epoch}), None

    def add(self, said: Said) -> None:
        self.whole = self.whole.after([said])
        self.heard = [kept.id for kept in self.whole.turns]
        self.unsaved = [kept for kept in (*self.unsaved, said) if kept.id in self.heard]

    def unheard(self) -> list[Said] | None:
        """None where the copilot has heard something else, and must start over."""
        ids = [said.id for said in self.whole.turns]
        known = ids.index(self.heard[-1]) + 1 if self.heard and self.heard[-1] in ids else 0
        return self.whole.turns[known:] if known and self.heard[-known:] == ids[:known] else None


class Conversations:
    def __init__(self, catalog: Catalog, memory: HintService, store: ConversationStore) -> None:
        # Twice, so that it never drops one by itself: some have been ended here and are still in a turn.
        self._copilot = Copilot(catalog, max_conversations=2 * MOST, vocabulary=memory.vocabulary)
        self._thread = ThreadPoolExecutor(1, "copilot")
        """Calls the copilot, in order, so that a long turn holds up no other route."""
        self._memory = memory
        self._store = store
        self._copies: dict[_Key, _Copy] = {}
        """Longest idle first."""

    async def answer(self, turn: Turn) -> Answer:
        """It does not fail where Redis does."""
        key, at = (turn.shopper_id, turn.session_id), datetime.now(UTC)
        copy = self._renew(key, CONVERSATION_LIFE / SECOND)
        async with copy.lock:
            try:
                stored = await self._load(key, copy, at)
                answer = await self._reply(turn, copy)
                if stored:
                    await self._save(key, copy, stored, at)
            finally:
                if self._copies.get(key) is not copy:
                    # It was ended while this turn ran, which must not bring it back.
                    copy.heard = []
                    self._thread.submit(self._copilot.end, copy.name)
                elif not copy.unsaved:
                    self._renew(key, COPY_SECONDS)
        return answer

    def end_all(self, shopper_id: str) -> None:
        """Drop this process's copies at once. Other processes find out from Redis."""
        for key in [key for key in self._copies if key[0] == shopper_id]:
            self._end(key)

    async def _load(self, key: _Key, copy: _Copy, at: datetime) -> Stored | None:
        stored = await _patiently(self._store.load(*key, at))
        if stored is None:
            copy.blind_since = copy.blind_since or millis(at)
            return None
        if copy.is_ended(stored):
            copy.clear()
        copy.follow(stored)
        return stored

    async def _reply(self, turn: Turn, copy: _Copy) -> Answer:
        # Any of the lost turns may have said "for my niece".
        too_long, earlier = copy.whole.cut, [said.text for said in copy.whole.turns]
        # The exposure must say "no hint" where the copilot will use none, and an empty query gets none.
        query = "" if too_long else turn.query
        request = HintsRequest(shopper_id=turn.shopper_id, query=query, conversation=earlier)
        hints, profile = await self._memory.consult(request)
        unheard, copy.heard = copy.unheard(), []
        if unheard is None:
            self._thread.submit(self._copilot.end, copy.name)
        for said in copy.whole.turns if unheard is None else unheard:
            await self._turn(copy, said.text, profile if said.memory else None, said.limit)
        reply = await self._turn(copy, turn.query, None if too_long else profile, turn.limit)
        memory = bool(hints.hints or reply.remembered)
        lasting = any(name[:3] in turn.query.lower() for name in reply.understood.allergens)
        copy.add(
            Said(id=uuid4().hex[:12], text=blot(turn.query), limit=turn.limit, memory=memory, lasting=lasting)
        )
        withheld = hints.withheld if not profile else ["long_conversation"] if too_long else reply.withheld
        return Answer(**dict(reply) | {"withheld": withheld}, arm=hints.arm, query_id=hints.query_id)

    async def _turn(self, copy: _Copy, text: str, profile: Profile | None, limit: int) -> Reply:
        replying = self._thread.submit(self._copilot.turn, copy.name, text, profile=profile, limit=limit)
        return await asyncio.wrap_future(replying)

    async def _save(self, key: _Key, copy: _Copy, stored: Stored, at: datetime) -> None:
        shopper_id, session_id = key
        for _ in range(_ATTEMPTS):
            copy.private |= bool(shopper_id) and not self._store.admits(session_id, stored.controls, at)
            if copy.private:
                return
            saved = await _patiently(self._store.save(*key, copy.whole, stored, at))
            if saved:
                copy.unsaved = []
            if saved is not False or not (again := await _patiently(self._store.load(*key, at))):
                return
            if copy.is_ended(stored := again):
                copy.clear()
                self._thread.submit(self._copilot.end, copy.name)
                return
            copy.follow(stored)

    def _renew(self, key: _Key, seconds: float) -> _Copy:
        if key not in self._copies and len(self._copies) >= MOST:
            # One that Redis has too costs only a replay.
            spare = (other for other, copy in self._copies.items() if copy.heard and not copy.unsaved)
            self._end(next(spare, next(iter(self._copies))))
        copy = self._copies[key] = self._copies.pop(key, _Copy())
        if copy.ending:
            copy.ending.cancel()
        copy.ending = asyncio.get_running_loop().call_later(seconds, self._end, key)
        return copy

    def _end(self, key: _Key) -> None:
        copy = self._copies.pop(key)
        if copy.ending:
            copy.ending.cancel()
        self._thread.submit(self._copilot.end, copy.name)


async def _patiently(call: Awaitable[_Result]) -> _Result | None:
    try:
        async with asyncio.timeout(REDIS_SECONDS):
            return await call
    except (TimeoutError, RedisError, ValidationError) as error:
        log.warning("a conversation goes on in this process alone", cause=type(error).__name__)
        return None
