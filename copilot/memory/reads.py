"""Reads the profiles of all the searches that wait together in one call to Redis."""

import asyncio
from collections import defaultdict

from redis.exceptions import RedisError

from ledger.store.keys import profile_key
from ledger.store.link import Link
from schemas.profile import Profile

# A timeout runs in steps, and a step that our own busy loop has stretched still counts as one.
# By the clock alone, a burst of searches would be taken for a slow Redis, and all would lose their memory.
_STEPS = 20

_Read = tuple[str, asyncio.Future[bytes | RedisError | TimeoutError | None]]


class ProfileReads:
    """Nothing is cached, so a search that comes after an erase finds nothing."""

    def __init__(self, link: Link, timeout: float) -> None:
        self._link = link
        self._step = timeout / _STEPS
        self._waiting: list[_Read] = []
        self._batches: set[asyncio.Task[None]] = set()

    async def profile(self, shopper_id: str) -> Profile | None:
        """Raises `TimeoutError`, `RedisError` or `ValidationError`."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            # It starts on the loop's next turn, when the rest of this turn's searches have joined.
            batch = loop.create_task(self._answer())
            self._batches.add(batch)
            batch.add_done_callback(self._batches.discard)
        self._waiting.append((shopper_id, reply := loop.create_future()))
        stored = await reply
        if isinstance(stored, Exception):
            raise stored
        return None if stored is None else Profile.model_validate_json(stored)

    async def _answer(self) -> None:
        reads, self._waiting = self._waiting, []
        reading = asyncio.create_task(self._read(reads))
        try:
            for _ in range(_STEPS):
                if not reading.done():
                    await asyncio.wait([reading], timeout=self._step)
        finally:
            reading.cancel()
            _fail(reads, TimeoutError())

    async def _read(self, reads: list[_Read]) -> None:
        try:
            keys = await self._link.keys()
        except RedisError as error:
            return _fail(reads, error)
        if not keys.clustered:
            return await self._read_slot(reads)
        # Each on its own, so that a primary that is down costs only its own shoppers their memory.
        slots = defaultdict(list)
        for read in reads:
            slots[keys.slot(read[0])].append(read)
        await asyncio.gather(*map(self._read_slot, slots.values()))
        return None

    async def _read_slot(self, reads: list[_Read]) -> None:
        try:
            found = await self._link.call("MGET", *[profile_key(shopper_id) for shopper_id, _ in reads])
        except RedisError as error:
            return _fail(reads, error)
        for (_, reply), stored in zip(reads, found, strict=True):
            if not reply.done():
                reply.set_result(stored)
        return None


def _fail(reads: list[_Read], error: RedisError | TimeoutError) -> None:
    for _, reply in reads:
        if not reply.done():
            reply.set_result(error)
