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
_ENDINGS = ("ended", "gone", "over")
_NAMED = ("device", "generic", "animal", "diet", "accessory", "shoes", "garment", "relation", "ordinary")

_LASTING = {"have", "be", "wear", "eat", "do", "like", "buy", "hate"}


class Assertions:
    """The stance of any words in one session."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.text = parse, parse.text
        self._quoted = {at for words in self.text.bounds for at in _between_quotes(self.text, words)}
        self._slogans = {
            at for words in self.text.bounds for at in _title(self.text, words) or _slogan(self.text, words)
        }
        # The last clause of each message that ends something without naming it: "I got rid of it".
        self._endings = {
            self.text.message[at]: at
            for at, tags in enumerate(self.text.tags)
            if (not tags.isdisjoint(_ENDINGS) or ("anaphor" in tags and self._mood(at) == "ended"))
            and not parse.in_clause(at, *_NAMED)
        }

    def _mood(self, at: int) -> Mood:
        frame = self.parse.frames[at]
        if frame.mood == "negation" and self.parse.in_clause(at, "anymore"):
            # "not vegan any more" ends something, and "these don't fit my kindle anymore" does not.
            bare = not frame.verb and not self.parse.in_clause(at, "fitting", "do")
            return "ended" if bare or (frame.subjects and frame.verb & _LASTING) else frame.mood
        return frame.mood

    def stance(self, words: range, key: ClaimKey) -> Stance:
        """Stops "I don't have a dog", "if I had a ps5", "my next car" and "i love my cat mug"."""
        text, mood = self.text, self._mood(words.start)
        if mood in ("fiction", "instruction"):
            return mood
        if words.start in self._quoted or (words.start in self._slogans and not key.endswith("Size")):
            return "quoted"
        lead = text.before(words.start, "modifier", "determiner", "size", "device", "number")
        end = text.after(words.stop, "device", "number", "adverb", "name")
        modifiers = text.tags_of(range(lead + 1, words.start))
        if "unreal" in modifiers or self._is_pending(words, key, end):
            return "planned"
        gone = text.has(end, "gone") or (key == "pet" and text.has(end, "fatal"))
        gone = gone or (key in ("owns", "pet") and self._is_parted_with(end))
        if self.is_whole(words, key) and ("former" in modifiers or mood == "ended" or gone):
            return "ended"
        if "without" in text.denied.get(words.start, ()) and mood != "negation":
            return "negation"
        possessor = self.parse.possessor(words.start)
        if not possessor:
            return self._stance_of_clause(words, key, mood)
        # "my" takes the thing for granted ("this doesn't fit my kindle"), but for these two forms.
        before = possessor.lead - 1
        if key.endswith("Type") and text.has(before, "be") and text.has(before - 1, "stop"):
            return "supposed"  # "is my hair curly"
        return "negation" if text.has(before, "negation") and key != "person" else "plain"  # "not my dog"

    def _stance_of_clause(self, words: range, key: ClaimKey, mood: Mood) -> Stance:
        frame = self.parse.frames[words.start]
        verb = frame.verb
        if mood == "planned" or (mood == "plain" and verb and self.parse.in_clause(words.start, "later")):
            # A plan to buy dog food, or boots in size 9, is an ordinary search.
            if key.endswith("Size"):
                return "planned" if verb & {"be", "wear"} else "plain"
            searched = not self.text.has(words.stop, "cue", "period") and not verb & {"be", "eat", "do"}
            return "plain" if searched and key in ("owns", "pet", "diet") else "planned"
        if mood == "plain" and "past" in verb and frame.subjects:
            return "ended"
        return "plain" if mood == "ended" else mood

    def _is_pending(self, words: range, key: ClaimKey, end: int) -> bool:
        """Stops "case for a pixel", then "I don't have one yet"."""
        text, message = self.text, self.text.message[words.start]
        remark = text.after(end, "relative", "comma", "but")
        if text.has(remark, "pending") and text.has(text.after(remark, "pending", "adverb"), "stop", "comma"):
            return True
        owned = "have" in self.parse.frames[words.start].verb or self.parse.possessor(words.start)
        hinted = key in ("owns", "pet") and not owned
        if not (hinted and any("pending" in tags for tags in text.message_tags[message : message + 2])):
            return False
        # A cue that is part of the value is its name, and takes nothing back.
        return not any(text.has(at, "pending") for at in words)

    def _is_parted_with(self, end: int) -> bool:
        """Stops "case for my kindle", then "oh, I sold it", also where the model misses the retraction."""
        text = self.text
        for at in range(end, min(end + 12, len(text.words))):
            if text.has(at, "device", "generic", "animal"):
                break
            if (
                text.has(at, "parted")
                and text.has(at + 1, "anaphor", "pronoun")
                and not text.has(at + 1, "possessive")
            ):
                return self._mood(at) == "ended"
        return False

    def is_whole(self, words: range, key: ClaimKey) -> bool:
        """What is sold in "I sold my kindle case" is the case, and in "sold my dog's bed" the bed."""
        text, end = self.text, words.stop
        if key not in ("owns", "pet"):
            return "parted" not in self.parse.frames[words.start].verb  # "I sold my golf clubs"
        goods = text.has(end, "accessory", "supply", "sized", "gear") and not text.has(end, "cue", "generic")
        return not goods and not text.has(end, "genitive")

    def retracts(self, words: range, key: ClaimKey) -> bool:
        """Whether words take this value back. Stops a retraction read into "case for my kindle".

        Loose words such as "died" and "remove" are enough, as a missed retraction leaves a wrong memory.
        """
        text, frame, stance = self.text, self.parse.frames[words.start], self.stance(words, key)
        if stance not in ("plain", "negation"):
            return stance == "ended"
        clause = self.parse.clause_tags[frame.clause]
        if stance == "negation" and ((frame.subjects and frame.verb & _LASTING) or "anymore" in clause):
            return True
        following = text.tags_of(range(words.stop, words.stop + 8))
        if key.endswith("Size") and following >= {"negation", "anymore"}:
            return True  # "size 9 shoes don't fit me anymore"
        message = text.message[words.start]
        if any(self._endings.get(each, 0) >= words.stop for each in (message, message + 1)):
            return True
        # In "the filter for my dyson just broke" it is the filter that broke.
        ends = bool(clause & {"over", "gone"}) and "for" not in clause
        return self.is_whole(words, key) and (ends or text.has(text.after(words.stop, "name"), "fatal"))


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


def _title(text: Text, words: range) -> range:
    """A query that opens with "my" and names an author or a medium: "my cat from hell season 2"."""
    tags = text.tags_of(words)
    credited = "medium" in tags or ("credit" in tags and "verb" not in tags)
    opens = text.has(words.start, "self") and not tags & {"want", "for", "comma", "have", "wear", "size"}
    return words if opens and credited else range(0)


def _slogan(text: Text, words: range) -> range:
    """A sentence with a product stuck on its end: "i love my dog mug", "not without my daughter movie"."""
    last = text.before(words.stop, "fit", "for", "genitive", "gift", "audience", "color", "stop")
    sentence = range(words.start, text.before(last + 1, "titled") + 1)
    if not sentence or sentence.stop > last:
        return range(0)
    tags = text.tags_of(sentence)
    in_the_grammar = text.has(sentence[-1], "determiner", "possessive", "link", "inside", "genitive", "have")
    asks = tags & {"want", "comma", "stop", "for", "wear", "size"}
    return sentence if "self" in tags and not in_the_grammar and not asks else range(0)
