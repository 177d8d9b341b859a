"""Finds the things and values that a shop has listed, which no model was trained on."""

from functools import cache
from itertools import groupby

from extractors.reader import Session
from language.lexicon import Lexicon
from language.tokens import split, tokenize
from language.vocabulary import Vocabulary, line_of
from schemas.reading import Fact, Reading


def with_listed_values(reading: Reading, session: Session, vocabulary: Vocabulary) -> Reading:
    """Adds each as a stated fact of the shopper. The verifier then drops or weakens it like any other."""
    if not vocabulary.shop:
        return reading
    known = [*reading.shopper_facts, *(fact for person in reading.people for fact in person.facts)]
    found: dict[Fact, None] = {}
    for message in session:
        tokens = tokenize(message)
        phrases = _listed(vocabulary).scan([token.word for token in tokens])
        # A maker, a line and a noun in a row are one thing.
        for keys, run in groupby(phrases, lambda phrase: phrase[1]):
            places = [at for words, _ in run for at in words]
            value = message[tokens[places[0]].start : tokens[places[-1]].end]
            for key in sorted(keys):
                if not any(fact.key == key and set(split(fact.value)) & set(split(value)) for fact in known):
                    found[Fact(key=key, value=value, confidence="stated")] = None
    return reading.model_copy(update={"shopper_facts": [*reading.shopper_facts, *found]})


@cache
def _listed(vocabulary: Vocabulary) -> Lexicon:
    added = vocabulary.added
    names = [
        name
        for kind in added.kinds.values()
        for name in (*kind.nouns, *kind.makers, *kind.known_for, *map(line_of, kind.lines))
    ]
    return Lexicon.tagged(
        [(names, ["owns"]), *((key.all_values, [name]) for name, key in added.keys.items())]
    )
