"""Which gaps a search has, and whether the conversation has already filled them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from copilot.memory.departments import Department, in_role
from copilot.memory.wording import Term, Wording

Slot = tuple[Department, ...]
"""The departments to which one wanted product may belong."""

_PRODUCT = ("goods", "vague", "parts")
_DESCRIBING = ("modifier", "gender", "brands", "size", "number", "unit", "measure", "currency", "myself")
_QUALITIES = ("skin_type", "hair_type", "diet")
_JOINTS = ("stop", "pause", "want", "and", "for", "link", "price", "without", "possessive")
_LARGEST_SIZE = 60


@dataclass
class _Phrase:
    """The words between two joints. It is `wanted` unless it only describes: the shoes of "rack for shoes"."""

    joint: Term
    wanted: bool
    terms: list[Term] = field(default_factory=list)


def open_slots(messages: Sequence[Wording]) -> list[Slot]:
    """Those of the last product that was named, since "in black" goes on with the one before."""
    for place in reversed(range(len(messages))):
        message = messages[place]
        if slots := _slots(message, messages[place + 1 :], messages[:place]):
            return slots
        if not message.terms or any(phrase.wanted and _head(phrase, message) for phrase in _phrases(message)):
            break
    return []


def says_changed(messages: Sequence[Wording]) -> bool:
    """After "I lost weight" or "I sold it", the ledger is behind the conversation."""
    return any(message.has("changed") for message in messages)


def filled(slot: Slot, messages: Sequence[Wording]) -> bool:
    return any(_fills(message, department, slot) for message in messages for department in slot)


def _phrases(message: Wording) -> list[_Phrase]:
    found = [_Phrase(message.at(-1), wanted=True)]
    for term in message.terms:
        if term.has(*_JOINTS):
            # A list goes on as it began: "rack for shoes, boots and sandals".
            wanted = found[-1].wanted if term.has("and", "pause") else term.has("stop", "want")
            goes_on = term.has("possessive") and not found[-1].terms
            found.append(_Phrase(found[-1].joint if goes_on else term, wanted))
        elif not term.has("filler", "article", "self", "pronoun", "genitive", "third", "favour"):
            found[-1].terms.append(term)
    return found


def _head(phrase: _Phrase, message: Wording) -> Term | None:
    """The noun that says what the thing is: the last in English ("shoe rack"), the first in Spanish."""
    for term in phrase.terms if message.language == "spanish" else reversed(phrase.terms):
        if term.has("goods") or not term.has(*_DESCRIBING, *_QUALITIES, "device"):
            return term
    return next((term for term in phrase.terms if term.has("vague", "device")), None)


def _slots(message: Wording, later: Sequence[Wording], earlier: Sequence[Wording]) -> list[Slot]:
    phrases = _phrases(message)
    # What the product is for: "for my phone", "de coche", also as an afterthought.
    purposes = [
        term
        for phrase in (*phrases, *(phrase for other in later for phrase in _phrases(other)))
        if phrase.joint.has("for", "of", "fitting", "possessive")
        or (not phrase.wanted and phrase.joint.has("had"))
        for term in phrase.terms
    ]
    purposes = list(dict.fromkeys(purposes))
    topic = next((nouns for other in reversed(earlier) if (nouns := _nouns(other.terms))), [])
    slots: dict[Slot, None] = {}
    for phrase in phrases:
        if phrase.wanted and (head := _head(phrase, message)):
            if slot := _slot(head, [term for term in phrase.terms if term is not head], purposes, topic):
                slots[slot] = None
            elif phrase.joint.has("and", "want"):
                # "Shoe and boot rack"; "these boots leak, I need a spray".
                slots.clear()
    return list(slots)


def _nouns(terms: Sequence[Term]) -> list[Department]:
    """The departments that the last such word speaks of: the phone in "car phone mount"."""
    return next((found for term in reversed(terms) if (found := in_role("nouns", term.tags))), [])


def _slot(head: Term, beside: list[Term], purposes: list[Term], topic: list[Department]) -> Slot:
    goods, vague, parts = (in_role(role, head.tags) for role in _PRODUCT)
    around = [*beside, *purposes]
    if any(term.has("foreign") for term in around):
        return ()
    if about := _nouns(beside) or _nouns(purposes):
        found = [department for department in (*goods, *vague, *parts) if department in about]
    elif goods:
        found = goods
    elif all(term.has(*_DESCRIBING, *_QUALITIES, "device") for term in beside) and not any(
        term.has(*_PRODUCT, "thing") for term in purposes
    ):
        # "Leather case" may be a phone's, but "pillow case" is not, nor "case" after "gaming laptop".
        found = [department for department in vague if department in topic or not topic]
    else:
        found = []
    # Dog boots come in no shoe size, and dog food follows no diet.
    if any(term.has("animal", "pet") for term in around):
        found = [department for department in found if department.key in ("pet", "owns")]
    return tuple(dict.fromkeys(found))


def _fills(message: Wording, department: Department, slot: Slot) -> bool:
    if department.key == "owns":
        return _names_device(message, department, slot)
    if department.key == "pet":
        return message.has("animal", "names:dog", "names:cat", "names:critter")
    if not _concerns(message, department):
        return False
    if department.key in ("shoeSize", "clothingSize"):
        return message.has("size") or any(_may_be_size(message, place) for place in _bare_numbers(message))
    if department.key == "diet":
        return message.has("diet", "dietary")
    return message.has("skin_type" if department.key == "skinType" else "hair_type", "any_type")


def _concerns(message: Wording, department: Department) -> bool:
    """The size in "boots size 9" says nothing about jeans. One in a message with no known product may."""
    keys = {other.key for term in message.terms for role in _PRODUCT for other in in_role(role, term.tags)}
    return not keys or department.key in keys or message.has("self", "myself", "possessive")


def _names_device(message: Wording, department: Department, slot: Slot) -> bool:
    for place, term in enumerate(message.terms):
        if term.has("device"):
            # A Kindle leaves "phone case" open, but not "case". A Samsung could be anything.
            kinds = in_role("names", term.tags)
            if not kinds or department in kinds or len(slot) > 1:
                return True
        if department in in_role("nouns", term.tags) and message.at(place - 1).has("another"):
            # "Case for my new phone", but not "new phone case".
            if not message.at(place + 1).has(*_PRODUCT) or message.at(place - 2).has("possessive"):
                return True
        if term.has("had") and _unknown_follows(message, place):
            return True
    numbers = (place for place in _bare_numbers(message) if not message.at(place - 1).has("device", "size"))
    return message.has("standard") or (_concerns(message, department) and any(True for _ in numbers))


def _unknown_follows(message: Wording, place: int) -> bool:
    """ "I have a Doogee" may name a phone of which we have not heard."""
    place += 1
    while message.at(place).has("filler", "article", "modifier"):
        place += 1
    return not message.at(place).tags


def _bare_numbers(message: Wording) -> Iterator[int]:
    """The places of numbers that are no price, count or weight."""
    priced = False
    for place, term in enumerate(message.terms):
        before, after = message.at(place - 1), message.at(place + 1)
        if term.has("number"):
            # The second number of "between 50 and 80" is a price too.
            priced = before.has("price", "currency") or (priced and before.has("and", "range"))
            if not (priced or after.has("unit", "currency")):
                yield place


def _may_be_size(message: Wording, place: int) -> bool:
    """Not the 501 of "levi's 501 jeans", nor the 17 of "iphone 17"."""
    text = message.at(place).text
    large = text.isdecimal() and (len(text) > 2 or int(text) > _LARGEST_SIZE)
    return not (large or message.at(place - 1).has("names"))
