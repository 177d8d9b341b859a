"""The compact form: a whole reading as capitalised tags, each followed by typed words.

    boots for my niece, she takes a 4
    Product boots Size 4 For niece Person niece Said Foot 4

The model sees the session in lower case, so a capital always starts a tag. No quoting is needed, a
shopper cannot type a tag, and each tag is one token, where JSON spends about ten on a field.

    reply   = intent* fact* (Person words fact*)* (TOPIC words)*
    intent  = Product words (FIELD words)* Again? (Mine | For words)?
    fact    = (Said | Maybe | Former) KEY words
"""

from collections.abc import Iterator
from typing import Any

from extractors.reader import Session, Unreadable
from schemas.reading import Fact, FactKey, Intent, Reading, Topic

FIELDS = {
    "Feature": "attributes",
    "Color": "colors",
    "Avoid": "colors_avoided",
    "Size": "sizes",
    "Budget": "budget",
    "Brand": "brands",
    "Except": "brands_avoided",
    "Fit": "fits",
}
STANCES = ("Said", "Maybe", "Former")
KEYS: dict[str, FactKey] = {
    "Own": "owns",
    "Foot": "shoeSize",
    "Wear": "clothingSize",
    "Height": "height",
    "Bra": "braSize",
    "Ring": "ringSize",
    "Bed": "bedSize",
    "Skin": "skinType",
    "Hair": "hairType",
    "Diet": "diet",
    "Pet": "pet",
    "Activity": "activity",
    "Age": "household",
    "Love": "brandLiked",
    "Never": "brandAvoided",
}
TOPICS: dict[str, Topic] = {
    "Health": "health",
    "Pregnancy": "pregnancy",
    "Religion": "religion",
    "Sexual": "sexuality",
    "Politics": "politics",
    "Ethnic": "ethnicity",
    "Money": "money",
}
BARE_TAGS = frozenset({"Again", "Mine", *STANCES})
TAGS = frozenset({"Product", "For", "Person", *BARE_TAGS, *FIELDS, *KEYS, *TOPICS})

_KEY_TAGS = {key: tag for tag, key in KEYS.items()}
_TOPIC_TAGS = {topic: tag for tag, topic in TOPICS.items()}


def key_tag(key: str) -> str:
    """A key with no tag of its own has "My" before its name: MyGrind."""
    return _KEY_TAGS.get(key, f"My{key[0].upper()}{key[1:]}")


def key_of(tag: str) -> FactKey | None:
    return KEYS.get(tag) or (tag[2].lower() + tag[3:] if tag.startswith("My") and tag[2:] else None)


def plain(text: str) -> str:
    """Text as a model sees it: lower case, on one line."""
    return " ".join(text.lower().split())


def render_session(session: Session) -> str:
    """One message a line. The leading space gives a first word the tokens that it has in a reply."""
    return "".join(f" {plain(message)}\n" for message in session)


def render(reading: Reading) -> str:
    """The reply that `parse` turns back into this reading. Each word has a space before it."""
    words = [word for intent in reading.intents for word in _intent_words(intent)]
    words += _fact_words(reading.shopper_facts)
    for person in reading.people:
        words += ["Person", plain(person.person), *_fact_words(person.facts)]
    for flag in reading.sensitive:
        words += [_TOPIC_TAGS[flag.topic], plain(flag.value)]
    return "".join(f" {word}" for word in words)


def _intent_words(intent: Intent) -> Iterator[str]:
    yield from ("Product", plain(intent.product))
    for tag, field in FIELDS.items():
        values = getattr(intent, field) or []
        for value in [values] if isinstance(values, str) else values:
            yield from (tag, plain(value))
    if intent.corrected:
        yield "Again"
    if intent.for_ == "shopper":
        yield "Mine"
    elif intent.person:
        yield from ("For", plain(intent.person))


def _fact_words(facts: list[Fact]) -> Iterator[str]:
    for fact in facts:
        stance = "Former" if fact.retracted else "Said" if fact.confidence == "stated" else "Maybe"
        yield from (stance, key_tag(fact.key), plain(fact.value))


def _clauses(reply: str) -> list[tuple[str, str]]:
    clauses: list[tuple[str, list[str]]] = []
    for word in reply.split():
        if word in TAGS or key_of(word):
            clauses.append((word, []))
        elif clauses:
            clauses[-1][1].append(word)
        else:
            raise Unreadable("the reply does not start with a tag")
    if any(bool(words) == (tag in BARE_TAGS) for tag, words in clauses):
        raise Unreadable("the reply has a tag with a missing or stray value")
    return [(tag, " ".join(words)) for tag, words in clauses]


def parse(reply: str) -> Reading:
    """Turn a finished reply into a reading. Raises `Unreadable` where it breaks the form."""
    intents: list[dict[str, Any]] = []
    shopper_facts: list[Fact] = []
    people: list[dict[str, Any]] = []
    sensitive: list[dict[str, str]] = []
    clauses = iter(_clauses(reply))
    for tag, value in clauses:
        if tag == "Product":
            intents.append({"product": value})
        elif tag == "Person":
            people.append({"person": value, "facts": []})
        elif tag in TOPICS:
            sensitive.append({"topic": TOPICS[tag], "value": value})
        elif tag in STANCES:
            facts = people[-1]["facts"] if people else shopper_facts
            facts.append(_fact(tag, *next(clauses, ("", ""))))
        elif intents and not key_of(tag):
            _refine(intents[-1], tag, value)
        else:
            raise Unreadable(f"the reply has {tag} out of place")
    return Reading.model_validate(
        {"intents": intents, "shopperFacts": shopper_facts, "people": people, "sensitive": sensitive}
    )


def _fact(stance: str, tag: str, value: str) -> Fact:
    if not (key := key_of(tag)):
        raise Unreadable(f"the reply has {stance} with no key")
    return Fact(
        key=key,
        value=value,
        confidence="implied" if stance == "Maybe" else "stated",
        retracted=stance == "Former",
    )


def _refine(intent: dict[str, Any], tag: str, value: str) -> None:
    if tag == "Again":
        intent["corrected"] = True
    elif tag == "Mine":
        intent.update(for_="shopper", person=None)
    elif tag == "For":
        intent.update(for_="someone_else", person=value)
    elif tag == "Budget":
        intent["budget"] = value
    else:
        intent.setdefault(FIELDS[tag], []).append(value)
