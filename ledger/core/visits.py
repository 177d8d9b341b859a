"""A visit that began as a guest implies nothing: its unseen start may have said "for my dad"."""

from collections.abc import Container, Iterable

from ledger.core.clock import DAY, millis
from ledger.core.records import Entry, Session, Sighting
from schemas.events import Command, Message

Visit = tuple[str, int]
"""A session id, which can live for weeks, and a day."""


def of_guests(events: Iterable[Message | Command]) -> set[Visit]:
    return {
        (event.session_id, millis(event.at) // DAY)
        for event in events
        if isinstance(event, Message) and event.shopper_id is None and event.session_id and event.at
    }


def in_question(session: Session, entry: Entry) -> list[Visit]:
    """The visits that, if a guest's, would take something from this message."""
    if not session.id or not any(map(_is_implied, entry.claims)):
        return []
    return [(session.id, entry.at // DAY - back) for back in (0, 1)]


def disown(sessions: Iterable[Session], guests: Container[Visit]) -> None:
    for session in sessions:
        for entry in session.entries:
            if any(visit in guests for visit in in_question(session, entry)):
                entry.claims = [claim for claim in entry.claims if not _is_implied(claim)]


def _is_implied(claim: Sighting) -> bool:
    return not (claim.stated or claim.retracted or claim.person or claim.topic)
