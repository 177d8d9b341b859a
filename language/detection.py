"""Rule `language`: tells English and Spanish from the languages whose cues the verifier lacks."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Literal

from language.lexicon import Lexicon

Language = Literal["english", "spanish", "other"]


@cache
def _markers() -> Lexicon:
    return Lexicon.of("languages")


def _in_other_script(word: str) -> bool:
    # One letter is a symbol: the mu of a capacitor, the alpha of a camera.
    return (
        not word.isascii()
        and len(word) > 1
        and word.isalpha()
        and not unicodedata.name(word[0], "").startswith("LATIN")
    )


def language_of(words: Sequence[str]) -> Language:
    """A message with no telling word, such as "dyson v8 filter", counts as English.

    Stops "bottes pour ma fille, taille 30", where nothing would show that 30 is a daughter's size.
    """
    votes = Counter(tag for _, tags in _markers().scan(words) for tag in tags)
    other = votes["other"] + 2 * sum(map(_in_other_script, words))
    if other + votes["doubtful"] > 1:
        other += votes["doubtful"]
    # One foreign word beside a known one is a name: "cadeau candle for mom".
    if other > votes["english"] + votes["spanish"] or other >= max(2, votes["english"]):
        return "other"
    return "spanish" if votes["spanish"] > votes["english"] else "english"
