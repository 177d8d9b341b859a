"""Rule `asserted`: whether the words around a value say that it is so, now."""

from typing import Literal

from extractors.verifier.clauses import Mood, Parse
from extractors.verifier.text import Text
from schemas.verified import ClaimKey

Stance = Mood | Literal["quoted"]

REASONS: dict[Stance, str] = {
    "negation": "it was negated",
    "ended": "it is no longer so",
    "planned": "it is a wish or a plan",
    "supposed": "it was only supposed",
    "fiction": "it was quoted or made up",
    "quoted": "it is part of a quotation, slogan or title",
    "instruction": "it is part of an instruction",
}
_LASTING = {"have", "be", "wear", "eat", "do", "like", "buy", "hate"}


class Assertions:
    """The stance of any words in one session."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.text = parse, parse.text
        self._quoted = {at for words in self.text.bounds for at in _between_quotes(self.text, words)}
        self._slogans = {at for words in self.text.bounds for at in _slogan(self.text, words)}
        self._ended_by_pronoun = {
            self.text.message[at]: at for at in range(len(self.text.words)) if self._ends_a_pronoun(at)
        }

    def _ends_a_pronoun(self, at: int) -> bool:
        text = self.text
        return text.has(at, "anaphor", "pronoun") and (
            self._mood(at) == "ended" or text.has(text.after(at + 1, "adverb"), "gone", "broken")
        )

    def _mood(self, at: int) -> Mood:
        frame = self.parse.frames[at]
        # "these don't fit my kindle anymore" ends nothing.
        lasting = (
            frame.verb & _LASTING
            and frame.subjects
            or not frame.verb
            and not frame.nouns
            and not self.parse.in_clause(at, "fitting", "do")
        )
        if frame.mood == "negation" and lasting and self.parse.in_clause(at, "anymore"):
            return "ended"
        return frame.mood

    def stance(self, words: range, key: ClaimKey) -> Stance:
        """Stops "I don't have a dog", "if I had a ps5", "my next car" and "i love my cat mug"."""
        text, frame, mood = self.text, self.parse.frames[words.start], self._mood(words.start)
        if mood in ("fiction", "instruction"):
            return mood
        if words.start in self._quoted or (words.start in self._slogans and not key.endswith("Size")):
            return "quoted"
        possessor = self.parse.possessor(words.start)
        lead = text.before(words.start, "modifier", "determiner", "size", "device", "number")
        modifiers = text.tags_of(range(lead + 1, words.start))
        # What is sold in "I sold my kindle case" is the case.
        whole = not text.has(words.stop, "accessory", "supply") or text.has(words.stop, "cue")
        if "unreal" in modifiers:
            return "planned"
        if whole and (
            "former" in modifiers
            or mood == "ended"
            or text.has(text.after(words.stop, "adverb", "name"), "gone")
        ):
            return "ended"
        if self.is_denied(words) and text.has(lead, "without", "negation"):
            return "negation"
        if possessor or (key == "person" and text.has(lead, "possessive")):
            # "my" takes the thing for granted: "this doesn't fit my kindle", "if it suits my dog".
            return (
                "negation"
                if possessor
                and possessor.aside
                and self.is_denied(range(possessor.lead, words.stop))
                and not text.has(possessor.lead - 1, "for")
                else "plain"
            )
        if key in ("owns", "pet") and text.has(
            text.after(words.stop, "accessory", "supply", "relative", "comma", "but"), "pending"
        ):
            return "planned"
        if mood == "planned" or (mood == "plain" and self.parse.in_clause(words.start, "later")):
            # A plan to buy dog food, or boots in size 9, is an ordinary search.
            searched = (
                not frame.verb & {"be", "wear"}
                if key.endswith("Size")
                else not text.has(words.stop, "cue", "period") and not frame.verb & {"be", "eat", "do"}
            )
            return (
                "plain"
                if searched and key != "activity" or (mood == "plain" and not frame.verb)
                else "planned"
            )
        if mood == "plain" and "past" in frame.verb:
            return "ended"
        return "plain" if mood == "ended" else mood

    def is_denied(self, words: range) -> bool:
        """Whether a negation stands right before these words: "not nike", "I don't have diabetes"."""
        text = self.text
        return text.has(text.before(words.start, "determiner", "modifier", "inside"), "without") or text.has(
            text.before(words.start, "determiner", "adverb", "have", "be", "eat", "for", "inside", "size"),
            "negation",
        )

    def retracts(self, words: range, key: ClaimKey) -> bool:
        """Whether words take this value back. Stops a retraction read into "case for my kindle"."""
        text, frame, stance = self.text, self.parse.frames[words.start], self.stance(words, key)
        if stance == "negation":
            return bool(frame.subjects and frame.verb & _LASTING)
        if stance != "plain":
            return stance == "ended"
        message = text.message[words.start]
        return text.has(text.after(words.stop, "adverb", "name"), "broken") or any(
            self._ended_by_pronoun.get(later, 0) >= words.stop for later in (message, message + 1)
        )


def _between_quotes(text: Text, words: range) -> list[int]:
    """An inch mark or the apostrophe of "boys' shoes" opens nothing, as it follows a word."""
    quoted: list[int] = []
    opened = None
    for at in words:
        if text.has(at, "quote"):
            if opened is not None and text.words[opened] == text.words[at]:
                quoted += range(opened, at)
                opened = None
            elif opened is None and (
                text.has(at - 1, "stop", "comma") or text.tokens[at - 1].end < text.tokens[at].start
            ):
                opened = at
    return quoted


def _slogan(text: Text, words: range) -> range:
    """A sentence with a product stuck on its end: "i love my dog mug", "not without my daughter movie"."""
    if not words:
        return words
    last = text.before(words.stop, "fit", "for", "genitive", "gift", "audience", "color", "stop")
    start = text.before(last + 1, "titled") + 1
    if (
        start > last
        or start <= words.start
        or text.has(start - 1, "determiner", "possessive", "link", "inside", "verb", "genitive")
    ):
        return range(0)
    first = next((at for at in range(words.start, start) if text.has(at, "self", "first")), None)
    if (
        first is None
        or text.has(first - 1, "for")
        or text.tags_of(range(words.start, start)) & {"want", "comma", "stop", "for", "wear", "size"}
    ):
        return range(0)
    return range(words.start, start)
