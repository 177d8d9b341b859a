"""Keeps sensitive words out of everything but the quarantine."""

from collections.abc import Sequence
from typing import NamedTuple

from extractors.verifier.text import Text
from language import sensitive
from language.tokens import split
from schemas.reading import Sensitive, Topic

WITHHELD = "(withheld)"
_SOMEONE = frozenset({"self", "pronoun", "relation", "relative", "first"})
_NEAR = 4


class Hit(NamedTuple):
    """A sensitive phrase."""

    words: range
    topic: Topic


class Screen:
    """What the lists find in the session itself, and what the model flagged."""

    def __init__(self, text: Text, flags: Sequence[Sensitive]) -> None:
        self._text = text
        found = [Hit(*hit) for hit in sensitive.listed(text.words)]
        self._listed = {at for hit in found for at in hit.words}
        excused = sensitive.harmless(text.words) if flags else set()
        self._terms: set[str] = set()
        for flag in flags:
            places = [text.trim(words, "cue") for words in text.find(flag.value)]
            if not places:
                self._terms.update(split(flag.value))
            found += [
                Hit(words, flag.topic)
                for words in places
                if excused.isdisjoint(words) and not all(text.has(at, "cue") for at in words)
            ]
        doubts = _merged(found)
        certain = [hit for hit in doubts if self._is_borne_out(hit)]
        self.denied = [hit.words for hit in certain if self._is_denied(hit.words)]
        self.hits = [hit for hit in certain if not self._is_denied(hit.words)]
        """What is worth a prompt. Any other flag only keeps its words out of the profile."""
        self._covered = {at for hit in doubts for at in hit.words}
        self._terms.update(text.words[at] for at in self._covered if not text.has(at, "cue"))

    def _is_borne_out(self, hit: Hit) -> bool:
        """Readers flag lone words that they do not know: "protien". "I take zorbitol" is another matter."""
        text, words = self._text, hit.words
        if not self._listed.isdisjoint(words) or len(words) > 1:
            return True
        tie = text.before(words.start, "article", "modifier", "adverb", "negation")
        near = text.tags_of(range(max(tie - 2, 0), words.stop))
        if text.has(tie, "possessive", "genitive") or (
            not near.isdisjoint(_SOMEONE) and not text.has(tie, "want", "buy")
        ):
            return True
        message = text.bounds[text.message[words.start]]
        around = text.words[max(words.start - _NEAR, message.start) : min(words.stop + _NEAR, message.stop)]
        return sensitive.suggests(around, hit.topic)

    def _is_denied(self, words: range) -> bool:
        """True of "non diabetic" and "I don't have diabetes". "Anti anxiety" is about anxiety."""
        return "against" not in self._text.denied.get(words.start, ("against",))

    def touches(self, words: range) -> bool:
        """Whether typed words overlap a sensitive phrase, or are one once cut from "christian dior"."""
        return not self._covered.isdisjoint(words) or any(
            sensitive.listed(self._text.words[words.start : words.stop])
        )

    def shown(self, value: str) -> str:
        """A refused value as a drop may record it. The model may have made up or reworded a sensitive one."""
        words = split(value)
        # The lists cannot vouch for words of another language.
        unsafe = (
            "other" in self._text.languages
            or not self._terms.isdisjoint(words)
            or any(sensitive.listed(words))
        )
        return WITHHELD if unsafe else " ".join(value.lower().split())


def _merged(hits: list[Hit]) -> list[Hit]:
    """Joins phrases that overlap, and those of one topic that touch: "glucose" and "test strips"."""
    merged: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.words.start):
        if merged and hit.words.start < merged[-1].words.stop + (hit.topic == merged[-1].topic):
            last = merged.pop()
            hit = Hit(range(last.words.start, max(last.words.stop, hit.words.stop)), last.topic)
        merged.append(hit)
    return merged
