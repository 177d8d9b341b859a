"""Every Redis key that the ledger uses. Only `ledger:<id>` is for the search service."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from ledger.core.ids import digest

# In the order in which scripts/queue.lua takes them.
_QUEUES = (
    "live",
    "bulk",
    "leased",
    "attempts",
    "since",
    "sessions",
    "parked",
    "sweep",
    "stamps",
    "unreadable",
    "editions",
    "changes",
)

DEPLOYMENT = "private:deployment"
RULES = "private:rules"
PERIODS = "private:periods"
PURGE = "private:purge"
TOMBSTONES = "private:tombstones"


def profile_key(shopper_id: str) -> str:
    return f"ledger:{shopper_id}"


class ShopperKeys(NamedTuple):
    """In the order in which the scripts take them. In a Cluster they share the profile's slot."""

    head: str
    controls: str
    """Named by a digest, because it outlives an erase."""
    profile: str
    inbox: str
    """A hash of `Arrival` by message key."""
    sessions: str
    """A hash of `Page` by name."""
    texts: str
    """A hash of `Texts` by page, apart so that it can have a short expiry of its own."""
    gaps: str
    claimed: str
    """These two are format 1's indexes, and go at the shopper's first commit."""
    conversations: str
    """A hash of the copilot's `Conversation` by session id. It may be all that is held."""

    @property
    def erasable(self) -> list[str]:
        """The ledger's own records. Conversations go with the commit that changes the controls' epoch."""
        return [key for key in self if key not in (self.controls, self.conversations)]


@dataclass(frozen=True)
class Keys:
    """The names are the same in a Cluster, but for the hash tags that it needs."""

    clustered: bool = False

    def of(self, shopper_id: str) -> ShopperKeys:
        profile = profile_key(shopper_id)
        # An id with braces gives the profile a hash tag of its own, so only the slot itself will do.
        slot = self.slot(shopper_id)
        own = f"{self.beside(slot)}{{{profile}}}:" if "}" in profile else f"private:{{{profile}}}:"
        return ShopperKeys(
            head=f"{own}head",
            controls=f"{self.beside(slot)}controls:{digest(shopper_id, length=32)}",
            profile=profile,
            inbox=f"{own}inbox",
            sessions=f"{own}sessions",
            texts=f"{own}texts",
            gaps=f"{own}gaps",
            claimed=f"{own}claimed",
            conversations=f"{own}conversations",
        )

    def guest(self, session_id: str) -> str:
        """A guest's conversation."""
        return f"private:guest:{digest(session_id, length=32)}"

    def slot(self, shopper_id: str) -> int:
        """Shoppers with the same can share a script's call."""
        return key_slot(profile_key(shopper_id).encode()) if self.clustered else 0

    def beside(self, slot: int) -> str:
        """How a private key of this slot begins."""
        return f"private:{{{_tags()[slot]}}}:" if self.clustered else "private:"

    def queue(self, name: str) -> str:
        return f"private:{{queue}}:{name}" if self.clustered else f"private:queue:{name}"

    @cached_property
    def queues(self) -> list[str]:
        return [self.queue(name) for name in _QUEUES]


@cache
def _tags() -> dict[int, int]:
    """The least number that hashes to each slot."""
    tags: dict[int, int] = {}
    for number in count():
        tags.setdefault(key_slot(b"%d" % number), number)
        if len(tags) == REDIS_CLUSTER_HASH_SLOTS:
            break
    return tags
