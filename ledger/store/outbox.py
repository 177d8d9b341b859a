"""The shoppers whose profile has changed, until Kafka has a record of that.

The marks lie with the queue, which in a Cluster no commit can reach, so `Backlog.settle` makes them later.
What led to a commit outlasts a crash in between: the unread mark, the place in the sweep, the command in
Kafka. Its repeat finds that the head's edition is not the one that the queue has heard of, and marks then.
"""

from collections.abc import Mapping
from secrets import token_hex

from ledger.core.clock import SECOND
from ledger.store.link import Link
from ledger.store.script import Call, Script

BATCH = 1_000

_TAKE, _DROP = Script("take_changes"), Script("drop_changes")
# All that a sender's death costs, and long enough that two rarely send the same marks.
_TURN = 10 * SECOND


class Outbox:
    """One sender's view."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._sender = token_hex(8)

    async def take(self) -> dict[str, int]:
        """The oldest marks, with their times; none in another sender's turn. Follow it with `drop`."""
        [flat] = await self._link.run(_TAKE, [Call(await self._keys(), [self._sender, _TURN, BATCH])])
        return {shopper.decode(): int(float(at)) for shopper, at in zip(flat[::2], flat[1::2], strict=True)}

    async def drop(self, sent: Mapping[str, int]) -> None:
        """A shopper who has changed again since `take` stays marked."""
        arguments = [self._sender, *(str(part) for mark in sent.items() for part in mark)]
        await self._link.run(_DROP, [Call(await self._keys(), arguments)])

    async def _keys(self) -> list[str]:
        keys = await self._link.keys()
        return [keys.queue("changes"), keys.queue("sender")]
