"""Which visits had a guest's message, as a Bloom filter a day: it holds no text and no id.

It takes at most 3 MB a day. At a million such visits a day, it mistakes under 1% of the others for one.
"""

from collections.abc import Collection
from hashlib import sha256

from ledger.core.visits import Visit
from ledger.store.link import Link
from ledger.store.script import Call, Script

_BLOCKS, _BYTES, _BITS = 8192, 256, 3
_SET_BITS = Script("set_bits")


async def note(link: Link, visits: Collection[Visit], life: int) -> None:
    """`life` must outlast any message's text, since a reading may come again until then."""
    calls = [Call([key], [life, _BYTES, *bits]) for key, bits in map(_place, visits)]
    if calls:
        await link.run(_SET_BITS, calls, durable=True)


async def among(link: Link, visits: Collection[Visit]) -> set[Visit]:
    places = list(map(_place, visits))
    blocks = await link.get_many([key.encode() for key, _ in places]) if places else []
    return {
        visit
        for visit, (_, bits), block in zip(visits, places, blocks, strict=True)
        if block and all(block[bit // 8] >> bit % 8 & 1 for bit in bits)
    }


def _place(visit: Visit) -> tuple[str, list[int]]:
    session_id, day = visit
    number, block = divmod(int(sha256(f"{day}:{session_id}".encode()).hexdigest(), 16), _BLOCKS)
    return f"private:guests:{day}:{block}", [(number >> 16 * n) % (8 * _BYTES) for n in range(_BITS)]
