"""The Lua scripts through which every write goes."""

from importlib.resources import files
from typing import Any

from pydantic_core import to_json
from redis.asyncio import Redis

from ledger.core.clock import COMMAND_LIFE
from ledger.store import keys

_QUEUES = [
    keys.LIVE,
    keys.BULK,
    keys.LEASED,
    keys.ATTEMPTS,
    keys.SINCE,
    keys.UNREAD_SESSIONS,
    keys.PARKED_SESSIONS,
    keys.SWEEP,
]


class Script:
    def __init__(self, redis: Redis, name: str) -> None:
        folder = files("ledger.store") / "scripts"
        source = "".join((folder / f"{part}.lua").read_text("utf-8") for part in ("queue", name))
        self._script = redis.register_script(source)

    async def __call__(self, now: int, **job: object) -> Any:
        # Times go as strings: Lua would print a large number as 1.79e+12.
        argument = to_json({"now": str(now), "queues_until": str(now + COMMAND_LIFE), **job})
        return await self._script(_QUEUES, [argument])
