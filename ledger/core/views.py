"""Beliefs as their readers see them: the public ledger, and the explanation behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from language.spelling import normalize
from ledger.core.clock import moment
from ledger.core.ids import person_id
from ledger.core.merge import Belief, Beliefs
from ledger.core.records import Session, Text
from ledger.core.retention import Retention
from ledger.core.segments import unread_segments
from schemas.private import Evidence, Explained, Explanation, HeldMessage, Prompt
from schemas.profile import Brands, Consented, Ledger, LedgerFact, LedgerPerson

BRAND_KEYS = ("brandLiked", "brandAvoided")


def public_ledger(beliefs: Beliefs, retention: Retention) -> Ledger:
    about: dict[str, list[Belief]] = {}
    for belief in beliefs.facts:
        about.setdefault(normalize("person", belief.latest.claim.person or ""), []).append(belief)
    own = about.get("", [])
    facts = [belief for belief in own if belief.key not in BRAND_KEYS]
    liked, avoided = ([b.latest.claim.value for b in own if b.key == key and b.active] for key in BRAND_KEYS)
    return Ledger(
        facts=[_fact(belief, retention) for belief in facts if belief.active],
        candidates=[_fact(belief, retention) for belief in facts if not belief.active],
        people=[
            LedgerPerson(
                id=person_id(retention.shopper_id, _label(person)),
                person=_label(person),
                sessions=person.sessions,
                facts=[_fact(b, retention) for b in about.get(person.normalized, []) if b.active],
            )
            for person in beliefs.people
        ],
        brands=Brands(liked=liked, avoided=avoided),
        consented=[_consented(belief, retention) for belief in _quarantine(beliefs, retention, True)],
    )


def explanation(
    beliefs: Beliefs, retention: Retention, sessions: list[Session], texts: Mapping[str, Text]
) -> Explanation:
    def entry(
        belief: Belief, status: Literal["fact", "candidate", "brand", "consented", "unplaced"]
    ) -> Explained:
        claim = belief.latest.claim
        return Explained(
            id=retention.id_of(claim),
            status=status,
            key=claim.key,
            value=claim.value,
            person=claim.person,
            evidence=_evidence(belief, texts),
        )

    facts = [
        entry(b, "candidate" if not b.active else "brand" if b.key in BRAND_KEYS else "fact")
        for b in beliefs.facts
    ]
    people = [
        Explained(
            id=person_id(retention.shopper_id, _label(person)),
            status="person",
            key="person",
            value=_label(person),
            evidence=_evidence(_namings(person), texts),
        )
        for person in beliefs.people
    ]
    return Explanation(
        shopper_id=retention.shopper_id,
        paused=retention.controls.paused,
        entries=[*facts, *people, *(entry(b, "consented") for b in _quarantine(beliefs, retention, True))],
        unplaced=[entry(belief, "unplaced") for belief in beliefs.unplaced],
        prompts=[_prompt(belief, retention, texts) for belief in _quarantine(beliefs, retention, False)],
        messages=[message for session in sessions for message in _messages(session, texts)],
    )


def _label(person: Belief) -> str:
    return person.latest.claim.person or ""


def _namings(person: Belief) -> Belief:
    named = [seen for seen in person.seen if seen.claim.key == "person"]
    return replace(person, seen=named or person.seen)


def _fact(belief: Belief, retention: Retention) -> LedgerFact:
    claim = belief.latest.claim
    places = (retention.place(seen.claim) for seen in reversed(belief.seen) if claim.key == "owns")
    return LedgerFact.model_validate(
        {
            "id": retention.id_of(claim),
            "key": claim.key,
            "value": claim.value,
            "normalized": belief.normalized,
            "kind": next((place.kind for place in places if place and place.kind), None),
            "sessions": belief.sessions,
            "stated": belief.stated,
            "lastSeenAt": moment(belief.latest.entry.at),
            "expiresAt": moment(belief.expires(retention.policy.periods.evidence)),
        }
    )


def _quarantine(beliefs: Beliefs, retention: Retention, consented: bool) -> list[Belief]:
    return [b for b in beliefs.sensitive if retention.consented(b.latest.entry, b.latest.claim) == consented]


def _sensitive_fields(belief: Belief, retention: Retention) -> dict[str, object]:
    claim = belief.latest.claim
    return {"id": retention.id_of(claim), **claim.model_dump(include={"topic", "key", "value", "person"})}


def _consented(belief: Belief, retention: Retention) -> Consented:
    at = belief.latest.entry.at
    times = {"lastSeenAt": moment(at), "expiresAt": moment(at + retention.policy.periods.evidence)}
    return Consented.model_validate(_sensitive_fields(belief, retention) | times)


def _prompt(belief: Belief, retention: Retention, texts: Mapping[str, Text]) -> Prompt:
    expiry = retention.expiry(belief.latest.entry, belief.latest.claim)
    rest = {"expiresAt": moment(expiry), "evidence": _evidence(belief, texts)}
    return Prompt.model_validate(_sensitive_fields(belief, retention) | rest)


def _evidence(belief: Belief, texts: Mapping[str, Text]) -> list[Evidence]:
    return [
        Evidence(
            words=claim.value,
            direct=session.direct,
            session_id=None if session.direct else session.id,
            message_id="" if session.direct else entry.name,
            at=moment(entry.at),
            start=claim.start,
            end=claim.end,
            stated=claim.stated,
            model=claim.model,
            verifier=claim.verifier,
            text=texts[entry.key].text if entry.key in texts else None,
        )
        for session, entry, claim in belief.seen
    ]


def _messages(session: Session, texts: Mapping[str, Text]) -> Iterator[HeldMessage]:
    waiting: dict[str, Literal["parked", "unread"]] = {
        entry.key: "parked" if segment.parked else "unread"
        for segment in unread_segments(session, texts)
        for entry in segment.body
    }
    for entry in session.entries:
        text = texts.get(entry.key)
        yield HeldMessage(
            session_id=session.id,
            message_id=entry.name,
            at=moment(entry.at),
            state="hidden" if entry.hidden else waiting.get(entry.key, "read"),
            text=text.text if text else None,
            intents=text.intents if text else [],
            drops=text.drops if text else [],
        )
