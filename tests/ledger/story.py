"""Drives the ledger with no model or verifier: each message spells out its own claims.

A word such as `owns=iphone_17` is an implied claim. `!` after it makes it stated, `-` a retraction,
`@niece` gives it to a person, `#health` a topic, and `>case` its goods. `for=niece` names a person.
"""

import re
from datetime import UTC, datetime, timedelta

from ledger.core.history import History
from ledger.core.policy import Policy
from ledger.store.outbox import Outbox
from schemas.events import Message, SetFact
from schemas.verified import Claim, Span, VerifiedReading

# Redis expires keys by its own clock, so stories are set just ahead of it.
START = datetime.now(UTC).replace(microsecond=0)
_CLAIM = re.compile(r"(\w+)=([\w.]+)(?:@(\w+))?(?:#(\w+))?(?:>(\w+))?([!-]?)")


def day(days, minutes=0, seconds=0):
    return START + timedelta(days=days, minutes=minutes, seconds=seconds)


def message(text, at, session=None, shopper="u1", id=None):
    return Message(shopper_id=shopper, session_id=session, message_id=id, text=text, at=at)


def setting(key, value, at=None, person=None, shopper="u1"):
    return SetFact(shopper_id=shopper, key=key, value=value, person=person, at=at)


def reading_of(texts, model="scripted"):
    claims, named = [], None
    for index, text in enumerate(texts):
        for match in _CLAIM.finditer(text):
            key, value, person, topic, goods, mark = match.groups()
            span = Span(value=value.replace("_", " "), message=index, start=match.start(2), end=match.end(2))
            if key == "for":
                named = span
                claims.append(Claim(key="person", span=span, person=span, stated=True, standalone=True))
                continue
            about = (
                span.model_copy(update={"value": person.replace("_", " ")})
                if person
                else None
                if mark
                else named
            )
            flags = {"stated": bool(mark), "retracted": mark == "-", "standalone": bool(mark or person)}
            claims.append(Claim(key=key, span=span, person=about, topic=topic, goods=goods, **flags))
    return VerifiedReading(model=model, verifier=1, claims=claims)


def read_all(history, now, model="scripted"):
    history.record({s.id: reading_of(s.texts, model) for s in history.unread(now)}, now)


def history_of(*events, policy=None, read_each=True):
    """Events in the order given, with the clock at the latest of their times so far."""
    history, now = History("u1", policy or Policy()), START
    for event in events:
        now = max(now, event.at)
        if isinstance(event, Message):
            history.add(event, now)
        else:
            history.apply(event, now)
        if read_each:
            read_all(history, now)
    read_all(history, now)
    return history


async def drain(table, now, shopper="u1", model="scripted"):
    while True:
        segments = await table.unread(shopper, now)
        await table.commit(shopper, {s.id: reading_of(s.texts, model) for s in segments}, now)
        if not segments:
            return


async def changed(table):
    """The shoppers whose change waits to be sent. It waits no longer."""
    outbox = Outbox(table.link)
    await outbox.drop(marks := await outbox.take())
    return sorted(marks)


def values(facts):
    return sorted(fact.value for fact in facts)
