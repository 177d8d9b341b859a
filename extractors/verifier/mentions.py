"""Rule `recipient`: finds who a session speaks of, and who each pronoun stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from extractors.verifier.text import Text

Kind = Literal["shopper", "person", "child", "pet", "unknown"]

_HEADS = ("age", "animal", "relation", "audience", "kin", "name", "guess")
# What may come next in one mention: "7 year old son", "baby sister", "friend sarah", "dog max".
_CONTINUES = {
    "age": ("animal", "relation", "audience"),
    "animal": ("animal", "name", "age"),
    "relation": ("name", "guess", "age"),
    "audience": ("relation", "audience", "animal", "age", "name"),
    "kin": ("relation", "audience"),
    "name": ("guess",),
    "guess": ("guess",),
}
_AFTER_A_NOUN = ("cue", "size", "letter_size", "number", "occasion", "gift", "aged", "color", "unit")
_THINGS = ("device", "generic", "ordinary")


@dataclass(eq=False, slots=True)
class Mention:
    """Words that stand for someone. `child` is an audience that names nobody, as in "toddler boots"."""

    kind: Kind
    words: range
    lead: int
    """Where the noun phrase starts: at "my" in "my vegan sister"."""
    recipient: bool = False
    aside: bool = False
    """Named, but not as the one that things are for: "from my mom", "not for my wife"."""
    referent: "Mention | None" = None

    @property
    def who(self) -> "Mention":
        """The mention that a pronoun stands for, or this one."""
        return self.referent or self


def find_mentions(text: Text, labels: Iterable[str]) -> list[Mention]:
    """All mentions in order. `labels` are the model's people, which lets in a name that no list holds."""
    _tag_ages(text)
    for label in labels:
        for words in text.find(label):
            for at in text.trim(words, "cue")[:3]:
                text.tags[at] = text.tags[at] or frozenset({"guess"})
    gendered = any("pronoun" in tags and "plural" not in tags for tags in text.tags)
    mentions: list[Mention] = []
    at = 0
    while at < len(text.words):
        end = at + 1
        if text.has(at, "self", "pronoun", "stranger", *_HEADS):
            end = _end(text, at)
            words = range(at, end)
            if text.has(at, "self", "pronoun", "stranger"):
                mentions.append(_placed(text, "shopper" if text.has(at, "self") else "unknown", words, at))
            elif kind := _kind(text, words, lead := _lead(text, at), gendered):
                if mentions and mentions[-1].lead == lead:
                    # The "my" of "for my niece" does not make the shopper a recipient.
                    mentions[-1].recipient = False
                mentions.append(_placed(text, kind, words, lead))
        at = end
    return _resolve(text, mentions)


def _tag_ages(text: Text) -> None:
    """Tags "7 year old" and "(hija de) 7 años", but not the "2 year" of a warranty."""
    for at in range(len(text.words)):
        if text.has(at, "period") and text.has(at - 1, "number") and at not in text.within_phrase:
            end = text.after(at, "period")
            beside_a_person = text.has(text.before(at - 1, "of"), "relation", "audience") or text.has(
                end, "audience"
            )
            if text.has(at, "old") or beside_a_person:
                text.tags[at - 1 : end] = [frozenset({"age"})] * (end - at + 1)
                text.within_phrase.update(range(at, end))


def _end(text: Text, at: int) -> int:
    while True:
        head = next((tag for tag in _HEADS if text.has(at, tag)), "")
        end = at + 1
        while end in text.within_phrase:
            end += 1
        at = text.after(end, "named", "of" if text.has(end + 1, "age") else "named")
        if not text.has(at, *_CONTINUES.get(head, ())):
            return end


def _lead(text: Text, start: int) -> int:
    for at in range(start - 1, start - 6, -1):
        if text.has(at, "possessive", "determiner", "genitive"):
            while at in text.within_phrase:
                at -= 1
            return at
        if text.has(at, "cue", "relation", "gift", *_THINGS) and not text.has(
            at, "verb", "modifier", "activity"
        ):
            break
        if text.has(at, "verb") and not text.has(at - 1, "activity"):
            break
    return text.before(start, "modifier", "number") + 1


def _kind(text: Text, words: range, lead: int, gendered: bool) -> Kind | None:
    tags, following = text.tags_of(words), words.stop
    if "animal" in tags:
        return "pet"
    owned = text.has(lead, "possessive", "genitive")
    receives = text.has(lead - 1, "for") or (text.has(lead - 1, "to") and text.around(lead, "gift"))
    ends = text.has(following, *_AFTER_A_NOUN)
    acts = text.has(text.after(following, "adverb", "negation"), "third")
    had = text.has(text.before(lead, "adverb"), "have") and ends
    possesses = text.has(following, "genitive") and text.has(
        text.after(following + 1, "modifier"),
        "device",
        "generic",
        "animal",
        "occasion",
        "size",
        "shoes",
        "skin",
        "hair",
    )
    if "unreal" in text.tags_of(range(lead, words.start)):
        return "unknown"
    if "age" in tags:
        # "my son is 7 years old" names nobody new, and "my 10 year old laptop" nobody at all.
        said_of = text.has(text.before(lead, "adverb"), "be") and lead == words.start
        thing = text.has(following, *_THINGS) and (owned or not receives or text.has(following, "device"))
        return None if tags == {"age"} and (said_of or thing) else "person"
    if "relation" in tags:
        # "toner for my brother printer" and "ink for brother lc203" are about the brand.
        if (
            "device" in tags
            and text.around(lead, "printing")
            and not (acts or text.has(following, "genitive"))
            and not (owned and ends)
        ):
            return None
        gifted = (
            text.has(text.after(following, "occasion"), "gift")
            or text.has(following, "occasion")
            or (ends and text.has(lead - 1, "gift", "occasion"))
        )
        # "mom jeans" and "math teacher" have none of these.
        if owned or had or gifted or possesses or (receives and ends) or (acts and text.has(lead - 1, "cue")):
            return "person"
        return "unknown" if receives else None
    if "audience" in tags:
        return "person" if owned or had else "child"
    if "kin" in tags:
        return "person" if owned and ends else None
    if "name" in tags:
        bare = lead == words.start
        return "person" if bare and ((receives and ends) or acts or possesses) else None
    return "person" if _is_a_name(text, words, lead, receives and ends, possesses, gendered) else None


def _is_a_name(text: Text, words: range, lead: int, receives: bool, possesses: bool, gendered: bool) -> bool:
    """An unlisted word needs a sign of life: "gift for Thandiwe", but not "case for Zenfone"."""
    verb = text.after(words.stop, "adverb", "negation")
    if text.has(verb, "third") and text.has(verb, "wear", "like", "do", "eat", "want"):
        return True
    if text.words[words[-1]].endswith(("ers", "ing", "ists", "ans")) or text.has(lead, "determiner"):
        return False
    typed = text.session[text.message[lead]][text.tokens[words.start].start :][:2]
    proper = typed.istitle() and lead == words.start
    if possesses:
        return proper or text.has(lead - 1, "for")
    if receives:
        return gendered or text.around(lead, "gift") or (proper and not text.around(lead, "accessory"))
    return proper and text.has(verb, "third") and text.has(verb, "have")


def _placed(text: Text, kind: Kind, words: range, lead: int) -> Mention:
    link = text.has(lead - 1, "for", "to")
    denied = text.has(text.before(lead, "for", "adverb"), "negation", "without")
    aside = denied or text.has(lead - 1, "aside", "with")
    # "para mí" and "para mi" fold to the same word, which owns something only if a noun follows.
    owns = kind == "shopper" and text.has(lead, "possessive") and not text.has(words.stop, "cue", "size")
    return Mention(kind, words, lead, recipient=link and not aside and not owns, aside=aside)


def _resolve(text: Text, mentions: list[Mention]) -> list[Mention]:
    """A pronoun stands for the last mention that agrees with it, in any earlier message."""
    last: dict[str, Mention] = {}
    kept = []
    for mention in mentions:
        tags = text.tags_of(mention.words)
        genders = [gender for gender in ("female", "male") if gender in tags]
        if "pronoun" in tags:
            mention.referent = last.get(genders[0] if genders else "any")
            # "they are too small" is about the goods.
            verb = text.after(mention.words.stop, "adverb")
            if "anaphor" in tags and not (mention.referent and (mention.recipient or text.has(verb, "verb"))):
                continue
        elif mention.kind != "shopper":
            for gender in [*(genders or ["female", "male"]), "any"]:
                # In "my niece wants a dog shirt, she takes a 4", she is not the dog.
                definite = (
                    mention.kind == "person" or text.has(mention.lead, "possessive") or mention.recipient
                )
                if gender not in last or (definite and not mention.aside):
                    last[gender] = mention
        kept.append(mention)
    return kept
