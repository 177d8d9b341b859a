"""Stored times are epoch milliseconds. These are all the periods that the ledger keeps to."""

from datetime import UTC, datetime, timedelta

SECOND = 1_000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE

SESSION_GAP = 30 * MINUTE
CONVERSATION_LIFE = 30 * MINUTE
READ_TEXT_LIFE = 7 * DAY
UNREAD_TEXT_LIFE = 30 * DAY
PROMPT_LIFE = 30 * DAY
EVIDENCE_LIFE = 365 * DAY
# A command outlives every message that it could apply to.
COMMAND_LIFE = EVIDENCE_LIFE + DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def millis(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def moment(time: int) -> datetime:
    return _EPOCH + time * _MILLISECOND
