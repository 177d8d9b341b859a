"""Beliefs as their readers see them: the public ledger, and the explanation behind it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from language.sizes import SYSTEMS
from ledger.core.beliefs import Belief, Seen
from ledger.core.clock import moment
from ledger.core.ids import joint_id, person_id
from ledger.core.limits import sense
from ledger.core.merge import Beliefs
from ledger.core.people import Person
from ledger.core.records import Session, Sighting, Text
from ledger.core.retention import Retention
from ledger.core.segments import unread_segments
from schemas.private import Evidence, Explained, Explanation, HeldMessage, Prompt, Status
from schemas.profile import Brands, Consented, Habit, Ledger, LedgerFact, LedgerPerson

BRAND_KEYS = ("brandLiked", "brandAvoided")


def public_ledger(beliefs: Beliefs, retention: Retention) -> Ledger:
    own = beliefs.facts
    facts = [belief for belief in own if belief.key not in BRAND_KEYS]
    liked, avoided = ([b.latest.claim.value for b in own if b.key == key and b.active] for key in BRAND_KEYS)
    return Ledger(
        facts=[_fact(belief, facts, retention) for belief in facts if belief.active],
        candidates=[_fact(belief, facts, retention) for belief in facts if not belief.active],
        people=[
            LedgerPerson(
                id=_person_id(person, retention),
                person=_label(person, with_name=False),
                name=person.public_name,
                age_months=person.months(retention.now),
                months=sorted({moment(seen.entry.at).month for seen in _namings(person)}),
                sessions=person.belief.sessions,
                facts=[_fact(belief, theirs, retention) for belief in theirs if belief.active],
            )
            for person, theirs in beliefs.people.items()
        ],
        habits=[
            Habit(
                id=retention.id_of(habit.latest.claim),
                value=habit.latest.claim.value,
                sessions=habit.sessions,
                last_seen_at=moment(habit.latest.entry.at),
                expires_at=moment(habit.habit_expires or 0),
            )
            for habit in beliefs.habits
        ],
        brands=Brands(liked=liked, avoided=avoided),
        consented=[_consented(belief, retention) for belief in _quarantine(beliefs, retention, True)],
    )


def explanation(
    beliefs: Beliefs, retention: Retention, sessions: list[Session], texts: Mapping[str, Text]
) -> Explanation:
    def entry(
        belief: Belief, status: Status, among: Sequence[Belief] = (), whose: str | None = None
    ) -> Explained:
        claim = belief.shown[-1]
        return Explained(
            id=_id(belief, among, retention),
            status=status,
            key=claim.key,
            value=claim.value,
            person=whose or claim.person,
            evidence=_evidence(belief.seen, texts),
        )

    subjects = [(None, beliefs.facts), *((_label(person), own) for person, own in beliefs.people.items())]
    facts = [
        entry(b, "candidate" if not b.active else "brand" if b.key in BRAND_KEYS else "fact", own, whose)
        for whose, own in subjects
        for b in own
    ]
    people = [
        Explained(
            id=_person_id(person, retention),
            status="person",
            key="person",
            value=_label(person),
            evidence=_evidence(_namings(person), texts),
        )
        for person in beliefs.people
    ]
    habits = [entry(habit, "habit") for habit in beliefs.habits]
    consented = [entry(belief, "consented") for belief in _quarantine(beliefs, retention, True)]
    return Explanation(
        shopper_id=retention.shopper_id,
        paused=retention.controls.paused,
        entries=[*facts, *people, *habits, *consented],
        unplaced=[entry(belief, "unplaced") for belief in beliefs.unplaced],
        prompts=[_prompt(belief, retention, texts) for belief in _quarantine(beliefs, retention, False)],
        messages=[message for session in sessions for message in _messages(session, texts)],
    )


def _label(person: Person, *, with_name: bool = True) -> str:
    """With the name, or else with any age, it tells two of one relationship apart."""
    who, typed = person.who, (seen.claim.person or "" for seen in reversed(person.belief.seen))
    if who.relation and (who.mark or not with_name):
        return " ".join(filter(None, (who.rank, who.relation, who.name * with_name)))
    return who.name or max(typed, key=lambda label: any(map(str.isdigit, label)))


def _namings(person: Person) -> list[Seen]:
    return [seen for seen in person.belief.seen if seen.claim.key == "person"] or person.belief.seen


def _person_id(person: Person, retention: Retention) -> str:
    typed = dict.fromkeys(seen.claim.person or "" for seen in person.belief.seen)
    return joint_id(
        {
            person_id(retention.shopper_id, each): retention.ids_reaching("person", each, each, None)
            for each in typed
        }
    )


def _id(belief: Belief, among: Sequence[Belief], retention: Retention) -> str:
    """It leaves out a short name, such as "iphone", that would also reach another fact."""
    if len({(seen.claim.value, seen.claim.person) for seen in belief.seen}) == 1:
        return retention.id_of(belief.latest.claim)
    others = [other.shown[-1] for other in among if other is not belief and other.key == belief.key]
    taken = {id for ids in _reaching(others, retention).values() for id in ids}
    spellings = _reaching((seen.claim for seen in belief.seen), retention)
    shown = _reaching(belief.shown, retention)
    return joint_id({own: ids for own, ids in spellings.items() if own in shown or own not in taken})


def _reaching(claims: Iterable[Sighting], retention: Retention) -> dict[str, frozenset[str]]:
    reaching: dict[str, frozenset[str]] = {}
    for claim in {sense(claim): claim for claim in claims}.values():
        own, ids = retention.id_of(claim), retention.ids_of(claim)
        reaching[own] = reaching.get(own, ids) & ids
    return reaching


def _fact(belief: Belief, among: Sequence[Belief], retention: Retention) -> LedgerFact:
    name = belief.name
    return LedgerFact(
        id=_id(belief, among, retention),
        key=belief.key,
        value=belief.shown[-1].value,
        normalized=belief.normalized,
        kind=name.kind,
        system=name.line if name.line in SYSTEMS and belief.key != "owns" else None,
        sessions=belief.sessions,
        stated=belief.stated,
        last_seen_at=moment(belief.latest.entry.at),
        expires_at=moment(belief.expires),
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
    rest = {"expiresAt": moment(expiry), "evidence": _evidence(belief.seen, texts)}
    return Prompt.model_validate(_sensitive_fields(belief, retention) | rest)


def _evidence(sightings: list[Seen], texts: Mapping[str, Text]) -> list[Evidence]:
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
        for session, entry, claim, _ in sightings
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
