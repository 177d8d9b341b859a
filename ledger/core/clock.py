"""Stored times are epoch milliseconds. These are all the periods that the ledger keeps to."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

SECOND = 1_000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE
MONTH = 1461 * DAY // 48

GROWTH = ((12, 90 * DAY), (36, 120 * DAY), (72, 180 * DAY), (192, 270 * DAY))
"""Under each age in months, for how long a size fits."""

SESSION_GAP = 30 * MINUTE
CONVERSATION_LIFE = 30 * MINUTE


@dataclass(frozen=True)
class Periods:
    """How long things are held. Nothing outlasts the `evidence` of its message."""

    evidence: int = 365 * DAY
    text: int = 7 * DAY
    """From its first reading."""
    unread_text: int = 30 * DAY
    """From its arrival, and whether it is read or not."""
    prompt: int = 30 * DAY

    @property
    def command(self) -> int:
        """A command outlives every message that it could apply to, also if `evidence` goes back to a year."""
        return max(self.evidence, Periods.evidence) + DAY


DEFAULT_PERIODS = Periods()
COMMAND_LIFE = DEFAULT_PERIODS.command
"""Also the life of a deployment's own keys, once nothing renews them."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def millis(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def moment(time: int) -> datetime:
    return _EPOCH + time * _MILLISECOND
