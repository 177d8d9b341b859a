"""A typed request to forget: "forget that I have a Kindle". Whatever it names can only be taken back."""

import re
from collections.abc import Iterator
from itertools import groupby

from extractors.verifier.text import Text
from schemas.reading import Fact

_ENDS = ("stop", "comma", "but", "break", "want", "memory", "urging", "thanks")
_KEY_OF = {"device": "owns", "generic": "owns", "animal": "pet", "diet": "diet", "activity": "activity"}


def scope(text: Text) -> set[int]:
    """The words that are to be forgotten. Stops "don't forget my Kindle" and "forget me not seeds"."""
    found: set[int] = set()
    for cue in range(len(text.words)) if text.anywhere("forget", "erase") else ():
        if text.has(cue, "forget") or (text.has(cue, "erase") and text.around(cue, "memory")):
            lead = text.before(cue, "adverb", "modal", "forget", "to")
            start = text.after(cue + 1, "forget", "relative", "roughly", "determiner")
            asked = text.has(lead, "stop", "comma", "and", "filler")
            if asked and text.has(start, "self", "first", "name") and text.words[start] != "me":
                while start not in found and not text.has(start, *_ENDS):
                    found.add(start)
                    start += 1
    return found


def named_in(text: Text, scope: set[int]) -> Iterator[Fact]:
    """The listed values there, as a reader may miss one and the shopper would not know."""

    def key_at(at: int) -> str | None:
        return next((key for tag, key in _KEY_OF.items() if text.has(at, tag)), None)

    for (key, _), run in groupby(sorted(scope), lambda at: (key_at(at), text.message[at])):
        if key and (words := list(run)):
            end = text.after(words[-1] + 1, "number") if key == "owns" else words[-1] + 1
            yield Fact(key=key, value=text.span(range(words[0], end)).value, retracted=True)


def keys_in(text: Text, scope: set[int]) -> Iterator[tuple[str, range]]:
    """The keys that are named there, to be forgotten whatever their value: "my shoe size"."""
    for key in text.vocabulary.keys:
        name = re.sub("([A-Z])", r" \1", key).lower()
        for words in text.find(name) + text.find(f"{name}s"):
            if words.start in scope and words.stop not in scope:
                yield key, words
