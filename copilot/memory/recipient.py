"""Whether a search may be for someone other than the shopper."""

from collections.abc import Sequence

from copilot.memory.wording import Wording

# All that may follow "for". It is a closed list, since names are not: "boots for Oluwaseun".
_NO_RECIPIENT = (
    *("self", "purpose", "modifier", "gender", "goods", "vague", "parts", "nouns", "device", "animal", "pet"),
    *("brands", "skin_type", "hair_type", "diet", "size", "number", "price", "currency", "foreign", "unit"),
)
_POSSESSORS = ("gender", "brands", "animal", "pet", "nouns", "device", "pronoun", "stop", "pause", "purpose")


def for_someone_else(messages: Sequence[Wording]) -> bool:
    """Another person holds for the rest of a conversation, until the shopper says "for me"."""
    for message in reversed(messages):
        if any(_names_another(message, place) for place in range(len(message.terms))):
            return True
        if _for_self(message):
            return False
    return False


def _for_self(message: Wording) -> bool:
    # "Not for me" says the opposite, and "can you find it for me" nothing.
    return message.has("myself") and not message.has("without", "favour")


def _names_another(message: Wording, place: int) -> bool:
    before, term = message.at(place - 1), message.at(place)
    if term.has("person", "gift"):
        return True
    if term.has("name"):
        return term.tags == {"name"}
    if term.has("myself"):
        return before.has("without")
    if term.has("period"):
        return before.has("number")
    if term.has("genitive"):
        return not before.has(*_POSSESSORS)
    if term.has("third"):
        # "Priyanka needs boots", but not "my phone needs a case".
        return not before.has("nouns", "pet", "animal", "link", "pronoun")
    return term.has("for") and _is_recipient(message, place + 1)


def _is_recipient(message: Wording, start: int) -> bool:
    place = start
    while message.at(place).has("filler", "possessive"):
        place += 1
    # "For a tall stranger": what matters is the noun, not how it is described.
    while message.at(place).has("modifier") and not message.at(place + 1).tags:
        place += 1
    term, determined = (
        message.at(place),
        any(term.has("possessive", "article") for term in message.terms[start:place]),
    )
    if term.has("gender"):
        # "For women" is a department; "for a woman" and "para mi mujer" are people.
        return determined
    # "For my boyfriend jeans" names him, though "boyfriend jeans" does not.
    if " " in term.text and not term.has("purpose") and Wording.of(term.text.split()[0]).has("person"):
        return True
    return not term.has(*_NO_RECIPIENT, "stop", "pause", "want", "link", "myself")
