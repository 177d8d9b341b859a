"""Whether the conversation has filled a slot itself. What it says always wins over the ledger."""

from collections.abc import Iterator, Sequence

from copilot.memory.departments import Department
from copilot.memory.slots import PRODUCT
from copilot.memory.wording import Wording
from language.lexicon import load
from language.spelling import normalize
from language.things import thing
from language.tokens import split

_LARGEST_SIZE = 60


def states(messages: Sequence[Wording], department: Department) -> bool:
    # After "I lost weight" or "I sold it", the ledger is behind.
    if any(message.has("changed") for message in messages):
        return True
    if department.key == "owns":
        named = messages[-1].has(f"nouns:{department.name}")
        return any(_names_device(message, department, kind_is_named=named) for message in messages)
    return any(_names_value(message, department) for message in messages)


def names_part_of(messages: Sequence[Wording], department: Department, normalized: str) -> bool:
    """Whether the conversation names this thing but for its model or year, and no other: "iphone case"."""
    if not (own := thing(messages[-1].known.vocabulary, normalized)):
        return False
    typed: set[str] = set()
    rest = []
    for message in messages:
        terms = list(message.terms)
        for place, term in enumerate(message.terms):
            words = set(split(normalize("owns", term.text)))
            of_a_model = not term.tags or term.has("number") or term.text in load("qualifiers")["variant"]
            if (of_a_model or term.has("device")) and words <= own.words:
                typed |= words
                terms[place] = term._replace(tags=frozenset({"modifier"}))
            elif of_a_model and place and terms[place - 1] is not message.terms[place - 1]:
                return False  # "iphone se case"
        rest.append(message._replace(terms=terms))
    lacking = own.words - typed - set(split(own.maker or ""))
    return bool(typed and lacking) and not states(rest, department)


def _names_value(message: Wording, department: Department) -> bool:
    if department.key == "pet":
        return message.has("animal") or any(each.key == "pet" for each in message.in_role("names"))
    if not _concerns(message, department):
        return False
    if message.known.vocabulary.keys[department.key].systems:
        return message.has("size") or any(_may_be_size(message, place) for place in _bare_numbers(message))
    if department.key == "diet":
        return message.has("diet", "dietary")
    if department.key in ("skinType", "hairType"):
        return message.has("skin_type" if department.key == "skinType" else "hair_type", "any_type")
    return any(each.key == department.key for each in message.in_role("names"))


def _concerns(message: Wording, department: Department) -> bool:
    """The size in "boots size 9" says nothing about jeans. One in a message with no known product may."""
    keys = {other.key for role in ("goods", "nouns") for other in message.in_role(role)}
    return not keys or department.key in keys or message.has("self", "myself", "possessive")


def _names_device(message: Wording, department: Department, *, kind_is_named: bool) -> bool:
    for place, term in enumerate(message.terms):
        if term.has("device"):
            # A Kindle leaves "phone case" open, but not "case". A Samsung could be anything.
            kinds = [each for each in term.in_role("names") if each.key == "owns"]
            if not (kind_is_named and kinds and department not in kinds):
                return True
        if term.has(f"nouns:{department.name}") and _is_another(message, place):
            return True
        # Wiper blades come in no themes, as phone cases do, so a word before them is most likely the car.
        if department.exact and not term.tags:
            product = message.at(message.past(place + 1, "modifier"))
            if product.has(f"goods:{department.name}", f"nouns:{department.name}"):
                return True
        # "I have a Zorbo" may name a phone of which we have not heard.
        if term.has("had") and not message.at(message.past(place + 1, "filler", "article", "modifier")).tags:
            return True
    models = [place for place in _bare_numbers(message) if not message.at(place - 1).has("device")]
    return _concerns(message, department) and bool(models or message.has("standard"))


def _is_another(message: Wording, place: int) -> bool:
    """As in "case for my new phone" and "móvil nuevo", but not "new phone case"."""
    before, after = message.at(place - 1), message.at(place + 1)
    if before.has("another"):
        return not after.has(*PRODUCT) or message.at(place - 2).has("possessive")
    return after.has("another")


def _bare_numbers(message: Wording) -> Iterator[int]:
    """The places of numbers that are no price, count or weight."""
    priced = False
    for place, term in enumerate(message.terms):
        if term.has("number"):
            before, after = message.at(place - 1), message.at(place + 1)
            # The second number of "between 50 and 80" is a price too.
            goes_on = priced and before.has("and", "range") and message.at(place - 2).has("number")
            priced = before.has("price", "currency") or goes_on
            if not (priced or after.has("unit", "currency", "period")):
                yield place


def _may_be_size(message: Wording, place: int) -> bool:
    """Not the 501 of "levi's 501 jeans", nor the 17 of "iphone 17"."""
    text = message.at(place).text
    large = text.isdecimal() and (len(text) > 2 or int(text) > _LARGEST_SIZE)
    return not (large or message.at(place - 1).tags >= {"names", "device"})
