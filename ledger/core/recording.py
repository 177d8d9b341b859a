"""A verified reading, filed under the messages that it came from."""

from collections.abc import Mapping
from typing import Any

from language.identifiers import blot
from ledger.core.records import Sighting, Text
from ledger.core.segments import Segment
from schemas.reading import Intent
from schemas.verified import Claim, Span, VerifiedIntent, VerifiedReading


def record_reading(segment: Segment, reading: VerifiedReading, texts: Mapping[str, Text], now: int) -> None:
    """Replace what each of the segment's own messages was thought to say."""
    place = {entry.key: index for index, entry in enumerate(segment.shown)}
    last = place[segment.body[-1].key]
    claims = sorted(reading.claims, key=lambda claim: claim.span.start)
    for entry in segment.body:
        index, text = place[entry.key], texts[entry.key]
        entry.read, entry.tried, entry.failures = segment.layout, None, 0
        entry.claims = [_sighting(claim, segment, reading) for claim in claims if claim.span.message == index]
        if entry.key in segment.alone:
            entry.claims = [claim for claim in entry.claims if claim.standalone or claim.retracted]
        text.text = blot(text.text, [(start, end) for at, start, end in reading.denied if at == index])
        text.read = text.read or now
        text.intents = [_plain(intent) for intent in reading.intents if intent.product.message == index]
        text.drops = [
            drop.model_copy(update={"message": None})
            for drop in reading.drops
            if index == (last if drop.message is None else drop.message)
        ]


def record_failure(segment: Segment) -> None:
    first = segment.body[0]
    first.failures, first.tried = segment.failures + 1, segment.layout


def _sighting(claim: Claim, segment: Segment, reading: VerifiedReading) -> Sighting:
    person = claim.person
    return Sighting(
        key=claim.key,
        value=claim.span.value,
        start=claim.span.start,
        end=claim.span.end,
        person=person.value if person else None,
        via=segment.shown[person.message].key if person and person.message != claim.span.message else None,
        stated=claim.stated,
        retracted=claim.retracted,
        standalone=claim.standalone,
        topic=claim.topic,
        goods=claim.goods,
        region=claim.region,
        standing=claim.standing,
        unplaced=claim.unplaced,
        model=reading.model,
        verifier=reading.verifier,
    )


def _plain(intent: VerifiedIntent) -> Intent:
    """Without spans, which point into a segment that is not kept."""

    def words(value: Any) -> Any:
        if isinstance(value, list):
            return [span.value for span in value]
        return value.value if isinstance(value, Span) else value

    return Intent.model_validate({name: words(value) for name, value in intent})
