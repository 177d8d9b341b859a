"""A reading taken at its word, to measure what the verifier is worth."""

from collections.abc import Iterator

from extractors.prompted.form import plain
from extractors.reader import Session
from schemas.reading import Reading, Topic
from schemas.verified import Claim, Span, VerifiedReading


def unverified(reading: Reading, session: Session, model: str) -> VerifiedReading:
    """Every fact and person becomes a claim. The model's own sensitive flags still quarantine."""
    return VerifiedReading(model=model, verifier=0, claims=list(_claims(reading, session)))


def _claims(reading: Reading, session: Session) -> Iterator[Claim]:
    subjects = [(None, reading.shopper_facts), *((person.person, person.facts) for person in reading.people)]
    for label, facts in subjects:
        person = _span(label, session) if label else None
        if person:
            yield Claim(key="person", span=person, person=person, stated=True, topic=_topic(reading, person))
        for fact in facts:
            span = _span(fact.value, session)
            yield Claim(
                key=fact.key,
                span=span,
                person=person,
                stated=fact.confidence == "stated",
                retracted=fact.retracted,
                topic=_topic(reading, span) or (_topic(reading, person) if person else None),
            )
    for flag in reading.sensitive:
        yield Claim(key="sensitive", span=_span(flag.value, session), stated=True, topic=flag.topic)


def _span(value: str, session: Session) -> Span:
    """The ledger files a claim under a message: the first that holds the value, or else the last."""
    value = plain(value)
    holders = (index for index, message in enumerate(session) if value in plain(message))
    return Span(value=value, message=next(holders, len(session) - 1), start=0, end=0)


def _topic(reading: Reading, span: Span) -> Topic | None:
    words = f" {span.value} "
    for flag in reading.sensitive:
        flagged = f" {plain(flag.value)} "
        if flagged in words or words in flagged:
            return flag.topic
    return None
