"""The copilot's open conversations, as the messages that make them, so that any process can go on with one.

A shopper's conversations share one hash, which the commit of a command can delete by name.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ledger.core.admission import barred
from ledger.core.clock import CONVERSATION_LIFE, millis
from ledger.core.controls import Controls
from ledger.core.policy import Policy
from ledger.core.records import Record
from ledger.store.link import Link
from ledger.store.script import Call, Script

MOST_A_SHOPPER = 20
MOST_TURNS = 200
MOST_CHARACTERS = 8_000
"""With `MOST_TURNS`, the length past which the copilot goes on without memory."""

_RESUME, _CONVERSE = Script("resume"), Script("converse")


class Said(Record):
    """One message, and what else its answer depended on."""

    id: str
    text: str
    """With its identifiers blotted."""
    limit: int
    memory: bool
    """Whether the ledger had a hint for it."""
    lasting: bool = False
    """It refuses an allergen, so it is the last to be dropped."""


class Conversation(Record):
    v: Literal[1]
    until: int
    epoch: str
    """That of the shopper's controls. It tells of an erase by a worker that knows no conversations."""
    turns: list[Said]
    cut: bool = False
    """Its first turns are gone."""

    def after(self, turns: list[Said]) -> "Conversation":
        """With those of the turns that it lacks, and within the limits."""
        known = {said.id for said in self.turns}
        every = [*self.turns, *(said for said in turns if said.id not in known)]
        kept = list(every)
        while len(kept) > MOST_TURNS or sum(len(said.text) for said in kept) > MOST_CHARACTERS:
            del kept[next((at for at, said in enumerate(kept[:-1]) if not said.lasting), 0)]
        return self.model_copy(update={"turns": kept, "cut": self.cut or len(kept) < len(every)})


@dataclass(frozen=True)
class Stored:
    """A conversation and its shopper's controls, at one moment."""

    conversation: Conversation | None
    controls: Controls
    seen: list[bytes]


class ConversationStore:
    """Every method raises `RedisError` where Redis fails. A guest's `shopper_id` is None."""

    def __init__(self, link: Link, policy: Policy) -> None:
        self._link = link
        self._policy = policy

    async def load(self, shopper_id: str | None, session_id: str, now: datetime) -> Stored:
        [seen] = await self._link.run(_RESUME, [Call(await self._keys(shopper_id, session_id), [session_id])])
        controls = Controls.model_validate_json(seen[1]) if seen[1] else Controls(v=1)
        found = Conversation.model_validate_json(seen[0]) if seen[0] else None
        is_open = found and found.until > millis(now) and found.epoch == controls.epoch
        return Stored(found if is_open else None, controls, seen)

    def admits(self, session_id: str, controls: Controls, at: datetime) -> bool:
        """Whether what a known shopper typed then may be stored, by the ledger's own rules."""
        time = millis(at)
        paused = controls.paused or controls.paused_at(time, at_first=self._policy.opt_in)
        return not (paused or barred(controls, session_id, time, horizon=0))

    async def save(
        self, shopper_id: str | None, session_id: str, conversation: Conversation, over: Stored, now: datetime
    ) -> bool:
        """False, with nothing written, if a command or another turn has come since `over` was loaded."""
        until = millis(now) + CONVERSATION_LIFE
        record = conversation.model_copy(update={"until": until}).stored()
        arguments: list[str | bytes | int] = [session_id, *over.seen, record, millis(now), until]
        call = Call(await self._keys(shopper_id, session_id), [*arguments, MOST_A_SHOPPER])
        [saved] = await self._link.run(_CONVERSE, [call])
        return bool(saved)

    async def export(self, shopper_id: str) -> dict[str, object]:
        """By session id, with any that has ended and is not deleted yet."""
        held = await self._link.call("HGETALL", (await self._link.keys()).of(shopper_id).conversations)
        return {name.decode(): Conversation.model_validate_json(held[name]).model_dump() for name in held}

    async def _keys(self, shopper_id: str | None, session_id: str) -> list[str]:
        keys = await self._link.keys()
        if shopper_id is None:
            return [keys.guest(session_id)]
        own = keys.of(shopper_id)
        return [own.conversations, own.controls]
