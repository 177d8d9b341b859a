"""Rule `recipient`: finds who a session speaks of, and who each pronoun stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from extractors.verifier.text import Text

Kind = Literal["shopper", "person", "child", "pet", "unknown"]

_HEADS = ("age", "animal", "relation", "audience", "kin", "name", "guess")
# What may come next in one mention: "7 year old son", "baby sister", "friend sarah", "dog max".
_CONTINUES = {
    "age": ("animal", "relation", "audience", "age"),
    "animal": ("animal", "name", "age"),
    "relation": ("name", "guess", "age"),
    "audience": ("relation", "audience", "animal", "age", "name"),
    "kin": ("relation", "audience"),
    "name": ("guess",),
    "guess": ("guess",),
}
_AFTER_A_NOUN = ("cue", "size", "letter_size", "number", "occasion", "gift", "aged", "color", "unit")
_THINGS = ("device", "generic", "ordinary")
_BELONGINGS = ("device", "generic", "animal", "occasion", "gift", "size", "shoes", "skin", "hair")


class _Role(NamedTuple):
    """The place of a noun in its sentence."""

    owned: bool  # "my sister"
    had: bool  # "I have a sister"
    receives: bool  # "for sister"
    acts: bool  # "sister wears"
    possesses: bool  # "sister's ipad"
    whole: bool  # No other noun follows, as one does in "sister necklace".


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
                # The "th" of "10th anniversary" is no name.
                if not text.tokens[at].glued:
                    text.tags[at] = text.tags[at] or frozenset({"guess"})
    mentions: list[Mention] = []
    at = 0
    while at < len(text.words):
        end = at + 1
        if text.has(at, "self", "pronoun", "stranger", *_HEADS):
            end = _end(text, at)
            words = range(at, end)
            if text.has(at, "self", "pronoun", "stranger"):
                mentions.append(_placed(text, "shopper" if text.has(at, "self") else "unknown", words, at))
            elif kind := _kind(text, words, lead := _lead(text, at)):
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
            after_a_person = text.has(text.before(at - 1, "of"), "relation", "audience")
            more = text.has(end, "number") and text.has(end + 1, "old")  # "2 year 3 month old"
            if more or text.has(at, "old") or after_a_person or text.has(end, "audience"):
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
        describes = (
            text.has(at - 1, "activity") if text.has(at, "verb") else text.has(at, "modifier", "activity")
        )
        # "my tennis playing dad" is one phrase.
        if text.has(at, "cue", "relation", "audience", "gift", *_THINGS) and not describes:
            break
    return text.before(start, "modifier", "number") + 1


def _kind(text: Text, words: range, lead: int) -> Kind | None:
    tags = text.tags_of(words)
    if "animal" in tags:
        return "pet"
    if "unreal" in text.tags_of(range(lead, words.start)):
        return "unknown"  # "my future wife"
    role = _role(text, words, lead)
    # "I'm a nike girl" and "my son is 7 years old" describe someone, and name nobody new.
    verb = text.before(lead, "adverb")
    asks = text.has(verb, "third") and text.has(verb - 1, "stop") and not text.has(verb, "anaphor")
    if (text.has(verb, "be") and not role.owned and not asks) or text.has(words.stop, "here"):
        return None
    if "relation" in tags:
        return _relation_kind(text, words, role)
    if "age" in tags:
        # "my 10 year old laptop", "12 year old whisky"
        thing = text.has(words.stop, *_THINGS) and not role.whole
        thing = thing and (role.owned or not role.receives or text.has(words.stop, "device"))
        return None if thing and tags == {"age"} else "person"
    # Nina is a name in English, and a girl in Spanish.
    if "audience" in tags and (
        len(words) > 1 or "name" not in tags or text.languages[text.message[lead]] == "spanish"
    ):
        # "my baby registry" has no baby in it.
        named = role.whole or not text.tags[words.stop] or text.words[words[-1]].endswith("s")
        theirs = role.owned and (named or role.receives or len(words) > 1)
        return "person" if theirs or role.had else "child"
    if "kin" in tags:
        return "person" if role.owned and role.whole else None
    # A name that no list holds stays unplaced, but what is typed for it is not the shopper's.
    lives = (role.receives and role.whole) or role.acts or role.possesses
    return "person" if lives and not text.has(lead, "determiner") else None


def _role(text: Text, words: range, lead: int) -> _Role:
    end, link = words.stop, lead - 1
    if text.has(link, "and") and text.has(link - 1, "relation", "name"):
        link = text.before(link, "relation", "name", "possessive")  # "for mom and dad"
    receives = text.has(link, "for") or (text.has(link, "to") and text.around(lead, "gift"))
    whole = text.has(end, *_AFTER_A_NOUN)

    # "my son's teacher" and "for me mum", but not "the time traveler's wife"
    through_another = text.has(lead, "genitive") and text.has(lead - 1, "relation", "audience", "name")
    dialect = text.has(lead - 1, "self") and text.has(lead - 2, "for")
    listed = text.before(lead, "adverb", "and", "article", "audience", "relation", "age")

    verb = text.after(end, "adverb", "negation", "planned")
    transitive = text.has(verb, "have", "want") and text.has(verb + 1, "determiner", "want")
    genitive = text.has(end, "genitive")
    belonging = text.has(text.after(end + genitive, "modifier"), *_BELONGINGS)
    return _Role(
        owned=text.has(lead, "possessive") or through_another or dialect,
        had=whole and text.has(listed, "have"),
        receives=receives,
        acts=text.has(lead - 1, "cue") and (text.has(verb, "third", "past", "ended") or transitive),
        # Any two signs will do: "mom's ipad", "for mom's desk", "for moms ipad".
        possesses=genitive + belonging + receives >= 2,
        whole=whole,
    )


def _relation_kind(text: Text, words: range, role: _Role) -> Kind | None:
    """Stops "math teacher", and the brand in "toner for my brother printer" and "ink for brother lc203"."""
    end = words.stop
    model_code = text.has(end + 1, "number") and not text.has(end, "cue", "size", "aged")
    if text.has(words.start, "device") and (model_code or text.around(words.start, "printing")):
        alone = role.owned and role.whole and not model_code
        return "person" if role.acts or text.has(end, "genitive") or alone else None
    gifted = text.has(end, "gift", "occasion") or (
        role.whole and text.has(words.start - 1, "gift", "occasion")
    )
    if (
        role.owned
        or role.had
        or role.acts
        or role.possesses
        or gifted
        or text.has(end, "age")
        or text.has(words.start, "age")
    ):
        return "person"
    if role.receives:
        return "unknown" if text.has(end, "garment", "shoes", *_THINGS) and not role.whole else "person"
    return None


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
    kin = {
        text.message[each.lead] for each in mentions if each.kind == "person" and text.has(each.lead, "self")
    }
    for mention in mentions:
        tags = text.tags_of(mention.words)
        generic = tags == {"age"} and text.has(mention.lead, "article") and text.message[mention.lead] in kin
        # In "my niece is tall, is this fine for a 7 year old", it is the niece.
        if generic and not text.has(text.before(mention.lead, "and"), "have"):
            mention.kind = "child"
        genders = [gender for gender in ("female", "male") if gender in tags]
        if "pronoun" in tags:
            mention.referent = last.get(genders[0] if genders else "any")
            acts = mention.recipient or text.has(text.after(mention.words.stop, "adverb"), "verb")
            if "anaphor" in tags and not (mention.referent and acts):
                continue  # "I love them" is about the goods.
        elif mention.kind != "shopper":
            for gender in [*(genders or ["female", "male"]), "any"]:
                if gender not in last or _displaces(text, mention, last[gender], gender):
                    last[gender] = mention
        kept.append(mention)
    return kept


def _displaces(text: Text, mention: Mention, rival: Mention, gender: str) -> bool:
    if mention.kind != "person":
        # In "my niece wants a dog shirt, she takes a 4", she is not the dog.
        return not mention.aside and (text.has(mention.lead, "possessive") or mention.recipient)
    # In "my sister and my partner, she takes an 8", she is the sister.
    surer = gender in text.tags_of(rival.words) - text.tags_of(mention.words)
    return not mention.aside and not (surer and text.message[rival.lead] == text.message[mention.lead])
