"""The copilot's open conversations. They hold a shopper's words, so each has an end."""

import asyncio

from copilot import Catalog, Copilot, Reply
from schemas.profile import Profile

MOST = 1_000
IDLE_SECONDS = 30 * 60

_Key = tuple[str | None, str]


class Conversations:
    def __init__(self, catalog: Catalog) -> None:
        self._copilot = Copilot(catalog, max_conversations=MOST)
        self._endings: dict[_Key, asyncio.TimerHandle] = {}
        """Longest idle first."""

    def turn(
        self, shopper_id: str | None, session_id: str, query: str, profile: Profile | None, limit: int
    ) -> Reply:
        """It runs on the event loop: a turn takes milliseconds, and no erase can come amid one."""
        key = shopper_id, session_id
        if key in self._endings:
            self._endings.pop(key).cancel()
        elif len(self._endings) == MOST:
            self._end(next(iter(self._endings)))
        self._endings[key] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, key)
        return self._copilot.turn(repr(key), query, profile=profile, limit=limit)

    def end_all(self, shopper_id: str) -> None:
        for key in [key for key in self._endings if key[0] == shopper_id]:
            self._end(key)

    def _end(self, key: _Key) -> None:
        self._endings.pop(key).cancel()
        self._copilot.end(repr(key))
