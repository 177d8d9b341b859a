"""Which products a search asks for, and so which gaps it has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from copilot.memory.departments import Department
from copilot.memory.wording import EDGE, Term, Wording

PRODUCT = ("goods", "vague", "parts")
_DESCRIBING = (
    *(
        "modifier",
        "audience",
        "brands",
        "device",
        "standard",
        "size",
        "number",
        "unit",
        "measure",
        "currency",
    ),
    *("skin_type", "hair_type", "diet"),
)
_JOINTS = {"stop", "pause", "want", "third", "and", "for", "link", "price", "without", "possessive"}
_EMPTY = {"filler", "article", "self", "myself", "pronoun", "genitive", "favour"}


class Slot(NamedTuple):
    """The departments to which one wanted product may belong. A device itself has no gap to fill."""

    departments: tuple[Department, ...]
    has_gap: bool = True


@dataclass
class _Phrase:
    """The words between two joints. The shoes of "rack for shoes" only describe, and are not `wanted`."""

    joint: Term
    wanted: bool
    terms: list[Term] = field(default_factory=list)
    head: Term | None = None


class _Setting(NamedTuple):
    """What the rest of the conversation says about a product."""

    purpose: frozenset[str]
    """The tags of what it is for: "for my phone", "de coche", also as an afterthought."""
    purpose_nouns: list[Department]
    plain: bool
    """Its message holds no unknown word."""
    topic: list[Department]
    follows_product: bool
    follows_animal: bool


class Wanted(NamedTuple):
    slots: list[Slot]
    products: list[str]
    """The words of each product up to its noun, known or not: "step ladder"."""


def wanted_in(messages: Sequence[Wording]) -> Wanted:
    parsed = [_phrases(message) for message in messages]
    if (place := _last_product(messages, parsed)) is None:
        return Wanted([], [])
    products = [
        " ".join(term.text for term in phrase.terms[: phrase.terms.index(phrase.head) + 1])
        for phrase in parsed[place]
        if phrase.head
    ]
    return Wanted(_slots(parsed[place], _setting(messages, parsed, place)), products)


def _last_product(messages: Sequence[Wording], parsed: list[list[_Phrase]]) -> int | None:
    """The message that last named one, since "in black" goes on with the one before."""
    for place in reversed(range(len(messages))):
        if any(phrase.head for phrase in parsed[place]):
            return place
        if not (messages[place].terms and messages[place].is_plain):
            break
    return None


def _phrases(message: Wording) -> list[_Phrase]:
    found = [_Phrase(EDGE, wanted=True)]
    for term in message.terms:
        if term.tags & _JOINTS:
            # A list goes on as it began: "rack for shoes, boots and sandals".
            wanted = (
                found[-1].wanted if term.has("and", "pause", "price") else term.has("stop", "want", "third")
            )
            found.append(_Phrase(term, wanted))
        elif not term.tags & _EMPTY:
            found[-1].terms.append(term)
    for phrase in found:
        if phrase.wanted:
            phrase.head = _head(phrase.terms if message.language == "spanish" else phrase.terms[::-1])
    return found


def _head(terms: list[Term]) -> Term | None:
    """The noun that says what the thing is: the last in English ("shoe rack"), the first in Spanish."""
    # Cream is a colour in "sweater cream", and the product in "face cream".
    roles = ("goods", "parts") if _nouns(terms) else ("goods",)
    nouns = (term for term in terms if term.has(*roles) or not term.has(*_DESCRIBING))
    return next(nouns, None) or next((term for term in terms if term.has(*PRODUCT, "device")), None)


def _nouns(terms: Sequence[Term]) -> list[Department]:
    """The departments that the last such word speaks of: the phone in "car phone mount"."""
    for term in reversed(terms):
        if "nouns" in term.tags:
            return term.in_role("nouns")
    return []


def _setting(messages: Sequence[Wording], parsed: list[list[_Phrase]], place: int) -> _Setting:
    purposes = [
        term
        for phrases in parsed[place:]
        for phrase in phrases
        if phrase.joint.has("for", "of", "fitting", "possessive", "had")
        for term in phrase.terms
    ]
    earlier = messages[:place]
    return _Setting(
        purpose=frozenset().union(*(term.tags for term in purposes)),
        purpose_nouns=_nouns(purposes),
        plain=messages[place].is_plain,
        topic=_nouns([term for message in earlier for term in message.terms]),
        follows_product=any(phrase.terms for phrases in parsed[:place] for phrase in phrases),
        follows_animal=any(message.has("animal", "pet") for message in earlier),
    )


def _slots(phrases: list[_Phrase], setting: _Setting) -> list[Slot]:
    slots: dict[Slot, None] = {}
    after_other_product = False
    for phrase in phrases:
        if head := phrase.head:
            beside = [term for term in phrase.terms if term is not head]
            # The case of "pillow and case" is the pillow's.
            slot = _slot(head, beside, setting._replace(plain=setting.plain and not after_other_product))
            if slot.departments:
                slots[slot] = None
                continue
            after_other_product = True
            if phrase.joint.has("and", "want"):
                # "Shoe and boot rack"; "these boots leak, I need a spray".
                slots.clear()
    return list(slots)


def _slot(head: Term, beside: list[Term], setting: _Setting) -> Slot:
    goods, vague, parts = (head.in_role(role) for role in PRODUCT)
    devices = [department for department in head.in_role("nouns") if department.key == "owns"]
    # A keyboard is wanted for itself, and a "tablet keyboard" for a tablet.
    if devices and not (goods or vague or (parts and (_nouns(beside) or setting.purpose_nouns))):
        return Slot(tuple(devices), has_gap=False)
    around = setting.purpose.union(*(term.tags for term in beside))
    if "foreign" in around:
        found = []
    elif about := _nouns(beside) or setting.purpose_nouns:
        found = [department for department in (*goods, *vague, *parts) if department in about]
        # No kind lists all its parts, but a belt after "mower" is the mower's.
        if not (found or goods) and head.known and head.known.is_accessory(head.text):
            found = [each for each in about if each.key == "owns"]
        # "Ski jacket" and "boots for my motorcycle" are worn, whatever they are for.
        found = [each for each in goods if each.key in ("shoeSize", "clothingSize")] or found
    else:
        found = goods or _guess(vague, beside, setting)
    # Dog boots come in no shoe size, and dog food follows no diet. Nor does "shampoo" after "dog bed".
    if not around.isdisjoint(("animal", "pet")) or (setting.follows_animal and head.has("also_for_pets")):
        found = [department for department in found if department.key in ("pet", "owns")]
    return Slot(tuple(dict.fromkeys(found)))


def _guess(vague: list[Department], beside: list[Term], setting: _Setting) -> list[Department]:
    """A "leather case" may be a phone's. A "violin case" is not, nor a "case" after "sunglasses"."""
    described = all(term.has(*_DESCRIBING) for term in beside)
    if not (setting.plain and described and setting.purpose.isdisjoint((*PRODUCT, "thing"))):
        return []
    if on_topic := [department for department in vague if department in setting.topic]:
        return on_topic
    if any(department.key != "owns" for department in setting.topic):
        return []
    doubtful = setting.follows_product or any(term.has("scene") for term in beside)
    return [department for department in vague if department.key != "owns" or not doubtful]
