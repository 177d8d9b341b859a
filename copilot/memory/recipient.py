"""Whether a search may be for someone other than the shopper."""

from collections.abc import Sequence
from itertools import pairwise

from copilot.memory.wording import Wording
from language.people import Who, is_listed, months_of, who
from language.tokens import split
from schemas.profile import LedgerPerson

# All that may follow "for". It is a closed list, since names are not: "boots for Oluwaseun".
_NO_RECIPIENT = (
    *("self", "purpose", "modifier", "goods", "vague", "parts", "nouns", "device", "animal", "pet", "thing"),
    *("skin_type", "hair_type", "any_type", "diet", "size", "price", "currency", "foreign"),
)
_NO_POSSESSOR = (
    "audience",
    "brands",
    "animal",
    "pet",
    "nouns",
    "device",
    "pronoun",
    "stop",
    "pause",
    "purpose",
)
_AGE_SLACK = 18
# A known word with none of these names nobody.
_TELLING = frozenset({"person", "gift", "name", "myself", "period", "genitive", "third", "for"})


def for_someone_else(messages: Sequence[Wording]) -> bool:
    """Another person holds for the rest of a conversation, until the shopper says "for me"."""
    for message in reversed(messages):
        places = [at for at, term in enumerate(message.terms) if not term.tags or term.tags & _TELLING]
        if any(_names_another(message, place) for place in places):
            return True
        # "Not for me" says the opposite, and "can you find some for me" nothing.
        if message.has("myself") and not message.has("without", "favour"):
            return False
    return False


def named_person(messages: Sequence[Wording], people: Sequence[LedgerPerson]) -> LedgerPerson | None:
    """The one of these who fits all that the last message with a person in it says. In doubt, nobody."""
    names = {word for person in people for word in split(person.name or "")}
    for message in reversed(messages) if people else ():
        places = [
            at for at, term in enumerate(message.terms) if term.has("person", "name") or term.text in names
        ]
        if places:
            # A word that nobody knows, right after "my daughter", may be the name of another.
            places += [places[-1] + 1] * (not message.at(places[-1] + 1).tags)
            typed = [who(message.terms[at].text) for at in places]
            found = [person for person in people if _is_meant(typed, person) and _is_as_old(message, person)]
            if not {"other", "another", "ex"}.isdisjoint(message.words):
                break
            addressed = message.has("for", "possessive", "genitive", "third") and not message.has("without")
            return found[0] if len(found) == 1 and addressed and not message.has("myself") else None
        if any(_names_another(message, at) for at, term in enumerate(message.terms) if term.has("for")):
            break
    return None


def _is_as_old(message: Wording, person: LedgerPerson) -> bool:
    pairs = (f"{a.text} {b.text}" for a, b in pairwise(message.terms) if a.has("number") and b.has("period"))
    ages = (months_of(age) or 0 for age in pairs)
    return person.age_months is None or all(abs(age - person.age_months) <= _AGE_SLACK for age in ages)


def _is_meant(typed: list[Who], person: LedgerPerson) -> bool:
    known = who(person.label)
    ties, marks = {each.tie for each in typed} - {""}, {each.mark for each in typed} - {""}
    if not marks and (not ties or (person.name and is_listed("many", known))):
        return False
    return ties <= {known.tie} and marks <= set(known.mark.split())


def _names_another(message: Wording, place: int) -> bool:
    before, term = message.at(place - 1), message.at(place)
    if term.has("person", "gift") or term.tags == {"name"}:
        return True
    if not term.tags:
        # An unknown word where a person would stand: "get Anjali a coat", "Kwame would love a hat",
        # "el móvil de Xiomara".
        after = message.at(place + 1)
        owner = before.has("of") and message.at(place - 2).has("nouns")
        return owner or after.has("wish") or (before.has("want") and after.has("some"))
    if term.has("myself"):
        return before.has("without")
    if term.has("period"):
        return before.has("number")
    if term.has("genitive"):
        return not before.has(*_NO_POSSESSOR)
    if term.has("third"):
        # "Priyanka needs boots", but not "my phone needs a case".
        return not before.has("nouns", "link", "pronoun")
    return term.has("for") and _is_recipient(message, place + 1)


def _is_recipient(message: Wording, start: int) -> bool:
    first = message.past(start, "filler", "article", "possessive")
    # In "for a tall stranger", what counts is the noun. In "for winter" there is none.
    noun = message.past(first, "modifier")
    if noun > first and (message.at(noun).tags and not message.at(noun).has("audience")):
        return False
    term = message.at(noun)
    if term.has("name"):
        return True
    if term.has("audience"):
        # "For women" and "for runners" are departments; "for a runner" and "para mi mujer" are people.
        return any(word.has("possessive", "article") for word in message.terms[start:first])
    if not term.tags:
        # "For kayaking" is a use, but "for Ming" a person.
        return not (term.text.endswith("ing") and len(term.text) > 6)
    if term.has("number"):
        return not message.at(noun + 1).has("unit", "currency", "device", "standard")
    # "For my boyfriend jeans" names him, though "boyfriend jeans" does not.
    return not term.has(*_NO_RECIPIENT) or Wording.of(term.text.split()[0], message.known).has("person")
