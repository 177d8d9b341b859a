"""Rule `language`: tells English and Spanish from the languages whose cues the verifier lacks."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Literal

from language.lexicon import Lexicon, load

Language = Literal["english", "spanish", "other"]
_ENGLISH = frozenset({"english", "for"})


@cache
def _markers() -> Lexicon:
    names = {
        phrase: frozenset({"kin"}) for phrase, tags in Lexicon.of("people").phrases.items() if "name" in tags
    }
    return Lexicon(names | dict(Lexicon.of("languages").phrases))


def _in_other_script(word: str) -> bool:
    # One letter is a symbol: the mu of a capacitor, the alpha of a camera.
    return (
        not word.isascii() and sum(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in word) > 1
    )


def language_of(words: Sequence[str], typed: str = "") -> Language:
    """A message with no telling word, such as "dyson v8 filter", counts as English.

    Stops "bottes pour ma fille, taille 30", where nothing would show that 30 is a daughter's size.
    Statistical identifiers call too many short English queries foreign, or miss most of these.
    """
    found = [tags for _, tags in _markers().scan(words)]
    if not typed and _ENGLISH.issuperset(chain(*found)) and "".join(words).isascii():
        return "english"
    votes = Counter(tag for tags in found for tag in tags)
    other = votes["other"] + votes["doubtful"] * (votes["other"] + votes["doubtful"] > 1)
    # The product is often named in English, so a recipient outvotes it: "kindle case para vovó".
    recipient = (
        votes["recipient"]
        or any("for" in first and "kin" in second for first, second in pairwise(found))
        or not load("languages")["as_typed"].isdisjoint(typed.lower().split())
        or any(map(_in_other_script, words))
    )
    # Any other lone foreign word beside a known one is a name: "cadeau candle for mom".
    if recipient or other > votes["english"] + votes["spanish"] or other >= max(2, votes["english"]):
        return "other"
    return "spanish" if votes["spanish"] > votes["english"] else "english"
