"""The copilot's open conversations. They hold a shopper's words, so each has an end."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pydantic import Field

from copilot import MAX_MESSAGE, Catalog, Copilot, Reply
from copilot.memory.rollout import Arm
from copilot.memory.service import HintService, HintsRequest
from schemas.base import Shape
from schemas.events import Id, ShopperId

MOST = 1_000
IDLE_SECONDS = 30 * 60

_Key = tuple[str | None, str]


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


class _Open(NamedTuple):
    id: str
    """The copilot's name for it. One that starts after an erase has another."""
    ending: asyncio.TimerHandle


class Conversations:
    def __init__(self, catalog: Catalog, memory: HintService) -> None:
        self._copilot = Copilot(catalog, max_conversations=MOST, vocabulary=memory.vocabulary)
        self._thread = ThreadPoolExecutor(1, "copilot")
        """Calls the copilot, in order, so that a long turn holds up no other route."""
        self._memory = memory
        self._open: dict[_Key, _Open] = {}
        """Longest idle first."""

    async def answer(self, turn: Turn) -> Answer:
        key = turn.shopper_id, turn.session_id
        name = self._renew(key)
        earlier = await asyncio.wrap_future(self._thread.submit(self._copilot.transcript, name))
        # The exposure must say "no hint" where the copilot will use none, and an empty query gets none.
        query = "" if earlier is None else turn.query
        request = HintsRequest(shopper_id=turn.shopper_id, query=query, conversation=earlier)
        hints, profile = await self._memory.consult(request)
        replying = self._thread.submit(
            self._copilot.turn, name, turn.query, profile=profile, limit=turn.limit
        )
        if key not in self._open or self._open[key].id != name:
            # It was ended while this turn waited, which must not bring it back.
            self._thread.submit(self._copilot.end, name)
        reply = await asyncio.wrap_future(replying)
        withheld = reply.withheld if profile else hints.withheld
        return Answer(**dict(reply) | {"withheld": withheld}, arm=hints.arm, query_id=hints.query_id)

    def end_all(self, shopper_id: str) -> None:
        for key in [key for key in self._open if key[0] == shopper_id]:
            self._end(key)

    def _renew(self, key: _Key) -> str:
        if before := self._open.pop(key, None):
            before.ending.cancel()
        elif len(self._open) == MOST:
            self._end(next(iter(self._open)))
        name = before.id if before else uuid.uuid4().hex
        self._open[key] = _Open(name, asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, key))
        return name

    def _end(self, key: _Key) -> None:
        name, ending = self._open.pop(key)
        ending.cancel()
        self._thread.submit(self._copilot.end, name)
