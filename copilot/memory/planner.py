"""Decides which remembered facts may fill the gaps of a search. In doubt it gives none."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from copilot.memory.departments import Department, Departments, departments
from copilot.memory.recipient import for_someone_else
from copilot.memory.slots import Slot, wanted_slots
from copilot.memory.stated import states
from copilot.memory.wording import Wording
from language.sizes import system_of
from language.spelling import covers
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


class Plan(Shape):
    """`withheld` says why a gap was left as it is."""

    hints: list[Hint] = []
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
    if for_someone_else(messages):
        return Plan(withheld=["someone_else"])
    if not (slots := wanted_slots(messages)):
        return Plan(withheld=["no_slot"])

    now = now or datetime.now(UTC)
    facts = [fact for fact in profile.ledger.facts if fact.expires_at > now]
    hints: list[Hint] = []
    withheld: list[Reason] = []
    for slot in slots:
        found = _fill(slot, messages, facts)
        if isinstance(found, list):
            hints += [Hint(fact_id=fact.id, key=fact.key, value=fact.value) for fact in found]
        else:
            withheld.append(found)
    if "conversation_wins" not in withheld:
        hints += _brands(profile, slots, messages)
    return Plan(hints=list(dict.fromkeys(hints)), withheld=list(dict.fromkeys(withheld)))


def _fill(slot: Slot, messages: list[Wording], facts: list[LedgerFact]) -> list[LedgerFact] | Reason:
    if not slot.has_gap:
        return "no_slot"
    if any(states(messages, department) for department in slot.departments):
        return "conversation_wins"
    known = messages[-1].known
    suited = {
        department: found for department in slot.departments if (found := _suited(department, facts, known))
    }
    if not suited:
        return "no_fact"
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
    for system in department.sizes:
        if sized := [fact for fact in found if system_of(key, fact.normalized) == system]:
            return sized
    if department.sizes:
        return []
    found = [fact for fact in found if known.suits(department, fact.normalized, fact.kind)]
    # "iphone" beside "iphone 17" is one phone.
    return [
        fact
        for fact in found
        if not any(other is not fact and covers(fact.normalized, other.normalized) for other in found)
    ]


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
        Hint(fact_id=fact_id(profile.shopper_id, None, key, name), key=key, value=name)
        for key, listed in remembered.items()
        for name in listed
        if not (sells := known.brand(name).sells) or wanted.intersection(sells)
    ]
