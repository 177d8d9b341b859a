"""Decides which remembered facts may fill the gaps of a search. In doubt it gives none."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from copilot.memory.departments import Department, Departments, departments
from copilot.memory.habits import offered
from copilot.memory.recipient import for_someone_else, named_person
from copilot.memory.slots import Slot, wanted_in
from copilot.memory.stated import names_part_of, states
from copilot.memory.wording import Wording
from language.sizes import system_of
from language.spelling import normalize
from language.vocabulary import BUILT_IN, Vocabulary
from ledger.core.ids import fact_id
from schemas.base import Shape
from schemas.profile import LedgerFact, Profile

MAX_CONVERSATION = 200
"""The most earlier messages that a caller may give."""

Reason = Literal[
    "off",
    "shadow",
    "control",
    "guest",
    "ledger_unavailable",
    "no_profile",
    "language",
    "someone_else",
    "no_slot",
    "conversation_wins",
    "no_fact",
    "ambiguous",
]
REPLACED_AFTER = timedelta(days=7)
"""Two phones that were both mentioned within this time may both be in use."""


class Hint(Shape):
    """A remembered value by which results may be reordered. `brandAvoided` moves a product down."""

    fact_id: str
    key: str
    value: str
    normalized: str
    kind: str | None = None


class Plan(Shape):
    """`withheld` says why a gap was left as it is."""

    hints: list[Hint] = []
    recipient_hints: list[Hint] = []
    """About the person whom the search names. `hints` are only ever the shopper's own."""
    withheld: list[Reason] = []


def plan(
    profile: Profile | None,
    query: str,
    conversation: Sequence[str] = (),
    *,
    now: datetime | None = None,
    vocabulary: Vocabulary = BUILT_IN,
) -> Plan:
    """`conversation` holds the earlier messages, oldest first. `now`, for expiry, defaults to the clock."""
    if profile is None:
        return Plan(withheld=["no_profile"])
    messages = [Wording.of(text, departments(vocabulary)) for text in (*conversation, query)]
    # In French, nothing would show that "pour ma fille" names a daughter.
    if any(message.language == "other" for message in messages):
        return Plan(withheld=["language"])
    now, ledger = now or datetime.now(UTC), profile.ledger
    if for_someone_else(messages):
        person = named_person(messages, ledger.people)
        theirs = _filled(wanted_in(messages).slots, messages, person.facts, now).hints if person else []
        return Plan(recipient_hints=theirs, withheld=["someone_else"])
    wanted = wanted_in(messages)
    slots = wanted.slots
    hints, withheld = _filled(slots, messages, ledger.facts, now)
    if slots and "conversation_wins" not in withheld:
        hints += _brands(profile, slots, messages)
    habits = [
        Hint(fact_id=habit.id, key="prefers", value=habit.value, normalized=normalize("prefers", habit.value))
        for habit in offered(ledger.habits, messages, wanted)
        if habit.expires_at > now
    ]
    if habits:
        return Plan(hints=hints + habits, withheld=[reason for reason in withheld if reason != "no_slot"])
    return Plan(hints=hints, withheld=withheld if slots else ["no_slot"])


class _Filled(NamedTuple):
    hints: list[Hint]
    withheld: list[Reason]


def _filled(slots: list[Slot], messages: list[Wording], facts: list[LedgerFact], now: datetime) -> _Filled:
    hints: dict[str, Hint] = {}
    withheld: dict[Reason, None] = {}
    for slot in slots:
        found = _fill(slot, messages, facts, now)
        if isinstance(found, str):
            withheld[found] = None
            continue
        for fact in found:
            hints[fact.id] = Hint(
                fact_id=fact.id, key=fact.key, value=fact.value, normalized=fact.normalized, kind=fact.kind
            )
    return _Filled(list(hints.values()), list(withheld))


def _fill(
    slot: Slot, messages: list[Wording], facts: list[LedgerFact], now: datetime
) -> list[LedgerFact] | Reason:
    if not slot.has_gap:
        return "no_slot"
    stated = any(states(messages, department) for department in slot.departments)
    keys, known = {department.key for department in slot.departments}, messages[-1].known
    facts = [fact for fact in facts if fact.key in keys and fact.expires_at > now]
    suited = {}
    for department in slot.departments if facts else ():
        found = _suited(department, facts, known)
        if stated:
            found = [
                f for f in found if f.key == "owns" and names_part_of(messages, department, f.normalized)
            ]
        if found:
            suited[department] = found
    if not suited:
        return "conversation_wins" if stated else "no_fact"
    # "charger", from someone with a phone and a laptop.
    if len(suited) > 1:
        return "ambiguous"
    [(department, found)] = suited.items()
    if department.several or len(found) == 1:
        return found
    newest, runner_up, *_ = sorted(found, key=lambda fact: fact.last_seen_at, reverse=True)
    if department.single and newest.last_seen_at - runner_up.last_seen_at > REPLACED_AFTER:
        return [newest]
    return "ambiguous"


def _suited(department: Department, facts: list[LedgerFact], known: Departments) -> list[LedgerFact]:
    found = [fact for fact in facts if fact.key == department.key]
    key = known.vocabulary.keys[department.key]
    if not department.sizes:
        return [fact for fact in found if known.suits(department, fact.normalized, fact.kind)]
    # A size that was given for these very clothes comes first.
    own = [fact for fact in found if f"{fact.key}.{fact.kind}" == department.name]
    for system in () if own else department.sizes:
        if sized := [fact for fact in found if system_of(key, fact.normalized) == system]:
            return sized
    return own


def _brands(profile: Profile, slots: list[Slot], messages: list[Wording]) -> list[Hint]:
    """None once a brand is typed, and none for a brand that is known to sell other things."""
    brands = profile.ledger.brands
    remembered = {"brandLiked": brands.liked, "brandAvoided": brands.avoided}
    known = messages[-1].known
    names = [known.brand(name).words for name in (*brands.liked, *brands.avoided)]
    for message in messages:
        # An unknown word may be a brand too.
        if (
            message.has("brands", "device", "changed")
            or not message.is_plain
            or any(map(message.holds, names))
        ):
            return []
    wanted = {department for slot in slots for department in slot.departments}
    return [
        Hint(
            fact_id=fact_id(profile.shopper_id, None, key, name),
            key=key,
            value=name,
            normalized=normalize(key, name),
        )
        for key, listed in remembered.items()
        for name in listed
        if not (sells := known.brand(name).sells) or wanted.intersection(sells)
    ]
