"""What a caller can have done, over HTTP or MCP. Each operation is bounded, counted and audited here."""

from datetime import UTC, datetime

from copilot.memory.service import HintService, HintsRequest, HintsResponse
from ledger.core.corrections import cleaned
from ledger.store.table import Table
from schemas.events import Command, Erase, Hide, Message, SetFact, is_placeholder
from schemas.private import Explanation, Export
from schemas.profile import Profile
from shopper_ledger.api.conversations import Answer, Conversations, Turn
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.problems import Refusal
from shopper_ledger.api.settings import IN_FLIGHT
from shopper_ledger.api.watch.audit import Caller, audited
from shopper_ledger.api.watch.hints import HintCounts
from shopper_ledger.api.watch.overload import Lane

# So many characters take about as long to plan as a short search takes in all.
_CHARACTERS_A_PLACE = 300
# A turn of the copilot costs many times what a hint does.
_PLACES_A_TURN = 8


class Operations:
    """The caller's rights have been checked. Each method raises one of `problems.FAILURES`."""

    def __init__(
        self,
        table: Table,
        outbox: Outbox | None,
        memory: HintService,
        conversations: Conversations | None = None,
        in_flight: int = IN_FLIGHT,
    ) -> None:
        self._table, self._outbox, self._memory, self._conversations = table, outbox, memory, conversations
        self._counts = HintCounts()
        # Apart, so that no flood keeps an erase out, and commands that wait for Kafka keep no read out.
        self._hints, self._turns, self._reads, self._commands, self._messages = (
            Lane(name, in_flight) for name in ("hints", "search", "reads", "commands", "messages")
        )

    async def hints(self, request: HintsRequest) -> HintsResponse:
        characters = len(request.query) + sum(map(len, request.conversation or ()))
        with self._hints.taking(1 + characters // _CHARACTERS_A_PLACE):
            return self._counts.add(await self._memory.hints(request))

    async def search(self, turn: Turn) -> Answer:
        assert self._conversations
        with self._turns.taking(_PLACES_A_TURN):
            return await self._conversations.answer(turn)

    async def profile(self, shopper_id: str, caller: Caller) -> Profile | None:
        """A search service's reads are not audited: there is one for each search."""
        with self._reads.taking(), audited("profile", shopper_id, caller, when=caller.token == "admin"):
            return None if is_placeholder(shopper_id) else await self._table.profile(shopper_id)

    async def explanation(self, shopper_id: str, caller: Caller, action: str = "explanation") -> Explanation:
        with self._reads.taking(), audited(action, shopper_id, caller):
            return await self._table.explain(shopper_id, datetime.now(UTC))

    async def preview(self, command: Command, caller: Caller) -> Explanation:
        shopper_id, now = _whose(command), datetime.now(UTC)
        with self._reads.taking(), audited("explanation", shopper_id, caller):
            stamped = command.model_copy(update={"at": now})
            if isinstance(stamped, SetFact):
                await self._table.vet(cleaned(stamped), now, live=True)
            return await self._table.explain(shopper_id, now, after=stamped)

    async def export(self, shopper_id: str, caller: Caller) -> Export:
        with self._reads.taking(), audited("export", shopper_id, caller):
            return await self._table.export(shopper_id, datetime.now(UTC))

    async def command(self, command: Command, caller: Caller) -> Command:
        """Returns it as stamped, once it is kept in Kafka and has taken effect."""
        assert self._outbox
        shopper_id = _whose(command)
        with self._commands.taking(), audited(command.type, shopper_id, caller):
            if self._conversations and isinstance(command, Erase | Hide):
                self._conversations.end_all(shopper_id)
            return await self._outbox.submit(command, self._table)

    async def message(self, message: Message) -> None:
        assert self._outbox
        with self._messages.taking():
            async with self._outbox.publisher() as publisher:
                await publisher.publish([message])


def _whose(command: Command) -> str:
    if command.shopper_id is None:
        raise Refusal(422, "invalid", "shopperId: Field required")
    return command.shopper_id
