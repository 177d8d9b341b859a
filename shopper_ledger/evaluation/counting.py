"""The baseline: tally every term that was typed, and take it to describe the person typing.

The terms come from the same readings that the pipeline gets, so counting is never short of a brand
or a device. It differs only in what it concludes: it asks neither whose a term is, nor whether it lasts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from extractors.prompted.form import render_session
from extractors.reader import Session, Unreadable
from language.lexicon import load
from language.spelling import normalize
from language.tokens import split
from schemas.reading import Reading

Tally = dict[str, Counter[str]]
"""For each kind of term, how many sessions held each term.

Kinds are the ledger's keys (a device is `owns`, a brand `brandLiked`), and `person`, `product`,
`color`, `budget`, `gender`, `audience` and `size`, which is a size of neither shoes nor clothes.
"""

_DEPARTMENTS = {
    typed: tag.partition(".")[::2] for tag, entries in load("audiences").items() for typed in entries
}


def count_terms(sessions: Iterable[Session], readings: Iterable[Reading | Unreadable]) -> Tally:
    """One shopper's tally, as in `count_terms(sessions, reader.read(sessions))`."""
    tally: Tally = defaultdict(Counter)
    first_spelling: dict[tuple[str, str], str] = {}
    for session, reading in zip(sessions, readings, strict=True):
        text = render_session(session)
        terms = [_DEPARTMENTS[word] for word in split(text) if word in _DEPARTMENTS]
        if isinstance(reading, Reading):
            terms += [(kind, term.lower()) for kind, term in _terms(reading) if term.lower() in text]
        met = ((kind, first_spelling.setdefault((kind, normalize(kind, term)), term)) for kind, term in terms)
        for kind, term in dict.fromkeys(met):
            tally[kind][term] += 1
    return dict(tally)


def _terms(reading: Reading) -> Iterator[tuple[str, str]]:
    facts = [*reading.shopper_facts, *(fact for person in reading.people for fact in person.facts)]
    # An age is counted as the person whom it describes.
    yield from ((fact.key, fact.value) for fact in facts if fact.key != "household")
    yield from (("person", person.person) for person in reading.people)
    keyed = {fact.value for fact in facts}
    for intent in reading.intents:
        yield "product", intent.product
        yield from (("color", color) for color in intent.colors)
        yield from (("brandLiked", brand) for brand in intent.brands)
        yield from (("brandAvoided", brand) for brand in intent.brands_avoided)
        yield from (("owns", device) for device in intent.fits if device not in keyed)
        yield from (("size", size) for size in intent.sizes if size not in keyed)
        if intent.budget:
            yield "budget", intent.budget
