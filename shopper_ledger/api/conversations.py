"""The copilot's open conversations. They hold a shopper's words, so each has an end."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from pydantic import Field

from copilot import MAX_MESSAGE, Catalog, Copilot, Reply
from copilot.memory.rollout import Arm
from copilot.memory.service import HintService, HintsRequest
from schemas.base import Shape
from schemas.events import Id, OptionalId

MOST = 1_000
IDLE_SECONDS = 30 * 60

_Key = tuple[str | None, str]


class Turn(Shape):
    """One message to the copilot."""

    shopper_id: OptionalId = Field(None, description="Absent for a guest, who gets no memory.")
    session_id: Id = Field(description="A new id starts a new conversation.")
    query: str = Field(max_length=MAX_MESSAGE)
    limit: int = Field(10, ge=1, le=100)


class Answer(Reply):
    """The copilot's reply, with the shopper's arm."""

    arm: Arm
    query_id: str = Field(description="Log it with this search's clicks and saves.")


class Conversations:
    def __init__(self, catalog: Catalog, memory: HintService) -> None:
        self._copilot = Copilot(catalog, max_conversations=MOST)
        self._thread = ThreadPoolExecutor(1, "copilot")
        """Calls the copilot, in order. So a long turn holds up no other route, and outlives no erase."""
        self._memory = memory
        self._open: dict[_Key, asyncio.TimerHandle] = {}
        """What will end each one, longest idle first."""

    async def answer(self, turn: Turn) -> Answer:
        key = turn.shopper_id, turn.session_id
        earlier = await asyncio.wrap_future(self._thread.submit(self._copilot.transcript, repr(key)))
        # The exposure must say "no hint" where the copilot will use none, and an empty query gets none.
        query = "" if earlier is None else turn.query
        request = HintsRequest(shopper_id=turn.shopper_id, query=query, conversation=earlier)
        hints, profile = await self._memory.consult(request)
        self._renew(key)
        reply = await asyncio.wrap_future(
            self._thread.submit(self._copilot.turn, repr(key), turn.query, profile=profile, limit=turn.limit)
        )
        withheld = reply.withheld if profile else hints.withheld
        return Answer(**dict(reply) | {"withheld": withheld}, arm=hints.arm, query_id=hints.query_id)

    def end_all(self, shopper_id: str) -> None:
        for key in [key for key in self._open if key[0] == shopper_id]:
            self._end(key)

    def _renew(self, key: _Key) -> None:
        if before := self._open.pop(key, None):
            before.cancel()
        elif len(self._open) == MOST:
            self._end(next(iter(self._open)))
        self._open[key] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, key)

    def _end(self, key: _Key) -> None:
        self._open.pop(key).cancel()
        self._thread.submit(self._copilot.end, repr(key))
