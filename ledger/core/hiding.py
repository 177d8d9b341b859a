"""What is left of a hidden message: its place, and nothing to check a guess at its words against."""

import re

from ledger.core.ids import digest
from ledger.core.records import Entry, Session, Text
from ledger.core.segments import layouts
from ledger.core.sessions import ordered

# Format 1 gave a message without an id a digest of its time and text.
_TEXT_DIGEST = re.compile(r"[0-9a-f]{16}")


def disguise(session: Session, texts: dict[str, Text]) -> None:
    """Replace each hidden message by a mark of its time and id.

    That mark is all that tells a redelivery, so any message with the same time and id goes with it.
    """
    marks = {_mark(entry): entry for entry in session.entries if entry.hidden}
    if not marks:
        return
    times = {entry.at for entry in marks.values()}
    gone = {entry.key for entry in session.entries if entry.at in times and _mark(entry) in marks}
    if gone == marks.keys():
        return
    for key in gone:
        texts.pop(key, None)
    kept = [entry for entry in session.entries if entry.key not in gone]
    hidden = [
        Entry(key=mark, id=_harmless_id(entry), at=entry.at, hidden=True) for mark, entry in marks.items()
    ]
    session.entries = ordered(kept + hidden)
    # A layout is a digest of keys, and the old keys are digests of the words.
    current = layouts(session, texts)
    for entry in kept:
        if entry.read and entry.read not in current:
            entry.read = ""
        if entry.tried not in current:
            entry.tried, entry.failures = None, 0


def _mark(entry: Entry) -> str:
    return digest("hidden", _harmless_id(entry), str(entry.at), length=12)


def _harmless_id(entry: Entry) -> str:
    return "" if _TEXT_DIGEST.fullmatch(entry.id) else entry.id
