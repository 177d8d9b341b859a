"""Every Redis key that the ledger uses. Only `ledger:<id>` is for the search service."""

from dataclasses import dataclass

from ledger.core.ids import digest

QUEUE = "private:queue:"
LIVE = QUEUE + "live"
BULK = QUEUE + "bulk"
LEASED = QUEUE + "leased"
ATTEMPTS = QUEUE + "attempts"
SINCE = QUEUE + "since"
UNREAD_SESSIONS = QUEUE + "sessions"
PARKED_SESSIONS = QUEUE + "parked"
SWEEP = QUEUE + "sweep"


def profile_key(shopper_id: str) -> str:
    return f"ledger:{shopper_id}"


@dataclass(frozen=True)
class Keys:
    shopper_id: str

    def _private(self, name: str) -> str:
        return f"private:{{{profile_key(self.shopper_id)}}}:{name}"

    @property
    def profile(self) -> str:
        return profile_key(self.shopper_id)

    @property
    def controls(self) -> str:
        """Named by a digest, because it outlives an erase."""
        return f"private:controls:{digest(self.shopper_id, length=32)}"

    @property
    def head(self) -> str:
        return self._private("head")

    @property
    def inbox(self) -> str:
        """A hash of `Arrival` by message key."""
        return self._private("inbox")

    @property
    def sessions(self) -> str:
        """A hash of `Session` by session key."""
        return self._private("sessions")

    @property
    def texts(self) -> str:
        """A hash of `Texts` by session key, apart so that it can have a short expiry of its own."""
        return self._private("texts")

    @property
    def gaps(self) -> str:
        """The keys of sessions without an id, scored by their last message's time."""
        return self._private("gaps")

    @property
    def claimed(self) -> str:
        """The keys of the sessions that hold claims."""
        return self._private("claimed")

    @property
    def lasting(self) -> list[str]:
        """The keys that live as long as the shopper's newest evidence."""
        return [self.head, self.profile, self.sessions, self.gaps, self.claimed]
