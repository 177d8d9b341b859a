"""Rule `typed`, second half: whether typed words fit their key, said outright or only implied."""

from extractors.verifier.clauses import Parse
from extractors.verifier.text import Text
from language import identifiers
from language.sizes import system_of
from language.spelling import normalize
from language.things import goods_lexicon, thing
from schemas.reading import FactKey
from schemas.verified import Standing

# Words that a model copies along with a value: "size 9", "oily skin", "my kindle".
TRIMMED: dict[FactKey, tuple[str, ...]] = {
    "owns": ("possessive", "determiner", "urging", "link", "relative", "model"),
    "shoeSize": ("size", "determiner", "link", "shoes"),
    "clothingSize": ("size", "determiner", "link", "garment"),
    "skinType": ("skin", "possessive"),
    "hairType": ("hair", "possessive"),
    "diet": ("dieting", "determiner"),
    "pet": ("possessive", "determiner", "genitive"),
    "activity": ("possessive", "determiner"),
    "household": ("possessive", "article", "aged"),
    "brandLiked": (),
    "brandAvoided": (),
}
_OTHER_KINDS = (
    "relation",
    "audience",
    "kin",
    "age",
    "animal",
    "diet",
    "skin",
    "hair",
    "occasion",
    "gift",
    "idiom",
)
_GOODS = ("accessory", "shoes", "garment", "trinket", "sized")
_BETWEEN_TYPES = ("skin_type", "hair_type", "and", "comma", "adverb", "modifier", "to")
_VAGUE = ("cue", "modifier", "ordinary", "generic", "number", "size", "letter_size", "unit", "pursuit")


def _all(text: Text, words: range, *tags: str) -> bool:
    return all(text.has(at, *tags) for at in words)


def device_misfit(parse: Parse, words: range, stated: bool, fitted: bool) -> str | None:
    """Stops "my phone", "my budget" and, as a search for the device itself, "iphone 12 unlocked".

    `fitted` says that the model found another product that has to fit it.
    """
    text, tags = parse.text, parse.text.tags_of(words)
    common = _all(text, words, *_VAGUE, *_GOODS, *_OTHER_KINDS, "activity", "chat")
    if tags & {"for", "self", "comma"} or ("device" not in tags and common):
        return "it is no specific device"
    if (mention := parse.mention_at.get(words.start)) and mention.kind == "person":
        return "it names a person"
    if is_accessory(text, words):
        return "it is an accessory"
    known = bool(tags & {"device", "number", "generic"})
    if stated or _has_accessory(parse, words, known) or (fitted and known):
        return None
    return "a search for a device does not imply owning it"


def without_identifier(text: Text, words: range) -> range:
    """A thing's name, up to a serial number that no label gave away, or the label of one that is blotted."""
    numbered = any(word.startswith(identifiers.BLOT) for word in text.words[words.stop : words.stop + 3])
    for at in filter(text.is_boundary, words[1:]):
        rest = text.span(range(at, words.stop)).value
        if numbered and identifiers.is_label(rest) and not text.has(at, "device", "generic"):
            return range(words.start, at)
        if identifiers.could_be_one(rest.split()[0]):
            named = thing(text.vocabulary, text.span(range(words.start, at)).value)
            if named and named.line:
                return range(words.start, at)
    return words


def is_accessory(text: Text, words: range) -> bool:
    return text.has(words[-1], "accessory") and not text.has(words[-1], "device", "generic")


def _has_accessory(parse: Parse, words: range, known: bool) -> bool:
    text, frame = parse.text, parse.frames[words.start]
    link = text.before(words.start, "determiner", "modifier", "device", "number", "genitive")
    if text.has(link, "for", "fitting") and not text.has(link - 1, "verb", "ordinary", "self"):
        return known or text.has(link, "fitting") or text.around(link, "accessory")
    for at in range(max(words.start - 3, 0), min(words.stop + 6, len(text.words))):
        beside = parse.frames[at].clause == frame.clause or (
            text.message[at] == text.message[words.start] and not frame.verb
        )
        # "kindle with case" is a kindle.
        if (
            beside
            and at not in words
            and text.has(at, "accessory")
            and "with" not in text.tags_of(range(words.stop, at))
        ):
            return True
    return False


def pet_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "hot dog buns", "cat ears headband" and "dog calendar"."""
    text, tags = parse.text, parse.text.tags_of(words)
    # A breed that no list knows stays unplaced.
    if "link" in tags or ("animal" not in tags and (tags or not stated)):
        return "it is no animal"
    if stated:
        return None
    for at in range(words.stop, text.after(words.stop, "animal", "genitive") + 3):
        if text.has(at, "supply"):
            return None
        if text.has(at, "cue", "titled", "relation") and not text.has(at, "genitive"):
            break
    link = text.before(words.start, "determiner", "modifier", "age", "animal", "genitive")
    served = text.has(link, "for") and text.has(
        words.stop, "cue", "animal", "size", "letter_size", "modifier"
    )
    # "cage liner guinea pig", "comida de perro"
    supplied = any(text.has(at, "supply") for at in (link, link - text.has(link, "of", "for", "accessory")))
    return None if served or supplied else "nothing for the animal was searched for"


def type_misfit(parse: Parse, words: range, stated: bool, part: str) -> str | None:
    """A skin or hair type needs its noun. Stops "dry bag", "curly fries" and "curly hair wig"."""
    text, kind = parse.text, f"{part}_type"
    if kind not in text.tags_of(words) or not _all(text, words, kind, *_BETWEEN_TYPES):
        return f"it is no {part} type"
    noun = words[-1] if text.has(words[-1], "hair") else text.after(words.stop, *_BETWEEN_TYPES)
    if not text.has(noun, "skin", "hair"):
        noun = text.before(words.start, *_BETWEEN_TYPES, "be", "inside")
    if text.has(noun, "skin", "hair"):
        fits = text.has(noun, part) and (stated or not parse.in_clause(words.start, "false_hair"))
    else:
        # "my skin's on the dry side"; "moisturizer for my face", then "I'm oily".
        about = parse.frames[words.start].about
        fits = stated and (part in about if about else text.has(words.stop, "cue") and text.anywhere(part))
    return None if fits else f"it was not said of {part}"


def diet_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "vegan leather" and "I'm tired"."""
    text = parse.text
    listed = text.has(words[-1], "diet") and _all(text, words, "diet", "adverb", "modifier")
    if not listed and (text.has(words.start, "cue") or not text.has(words.stop, "dieting")):
        return "it is no diet"
    goods = ("inedible", "skin", "hair", "shoes", "garment", "trinket")
    if text.has(words.stop, *goods) or (not stated and parse.in_clause(words.start, *goods)):
        return "it describes something that is not eaten"
    return None


def activity_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "yoga pants", and "I love yoga pants"."""
    text, frame = parse.text, parse.frames[words.start]
    if not stated:
        return "a search for gear does not show an activity"
    if any(text.has(at, "determiner") for at in words):
        return "it runs on past the activity"
    describes = text.has(words.stop, *_GOODS) and not text.has(words.stop, "pursuit", "gear")
    return "it describes the product" if describes and "do" not in frame.verb else None


def age_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "my son is a 7", which is a size."""
    text = parse.text
    if _all(text, words, "age"):
        return None
    if not (text.has(words.start, "number") and _all(text, words, "number", "period")):
        return "it is no age"
    marked = text.tags_of(range(words.start - 1, words.stop + 1)) & {"period", "age", "aged"}
    lead = text.before(words.start, "adverb", "planned")
    bare = text.has(words.stop, "cue") and text.has(lead, "be", "comma", "genitive", "relation")
    return None if marked or bare else "nothing marks it as an age"


def other_misfit(parse: Parse, words: range, stated: bool, name: str) -> str | None:
    """For a key with no rule of its own. Stops "I have a filter" as a grind."""
    text, key = parse.text, parse.text.vocabulary.keys[name]
    if key.systems and not system_of(key, normalize(name, text.span(words).value)):
        return "it is not shaped like this kind of size"
    if words.start in text.within_phrase or (
        words.stop in text.within_phrase and text.has(words.stop, "device")
    ):
        return "it is part of another name"
    if not stated and text.has(words[-1], "accessory"):
        return "it names the product"
    lasting = len(words) > 1 or parse.in_clause(words.start, "always", "like", "favorite")
    return (
        None if text.speaks_of(name) or (stated and lasting) else "nothing shows that it is this kind of fact"
    )


def standing(parse: Parse, words: range) -> Standing | None:
    """Whether the words keep others of its kind ("I also have", "my old"), or put it in their place."""
    text, frame = parse.text, parse.frames[words.start]
    lead = text.before(words.start, "modifier", "beside", "device", "generic")
    described = text.tags_of(range(lead + 1, words.stop))
    if "beside" in described or ("have" in frame.verb and parse.in_clause(words.start, "also")):
        return "beside"
    if parse.mention_at.get(words.start):
        return None
    return "instead" if "change" in frame.verb else "new" if "newer" in described else None


def goods_for(text: Text, words: range) -> str | None:
    """The listed goods right beside a thing ("wiper blades for my zorbo"), or else its noun."""
    lexicon = goods_lexicon(text.vocabulary)
    end, tags = lexicon.at(text.words, words.stop)
    if tags:
        return " ".join(text.words[words.stop : end])
    link = text.before(words.start, "determiner", "possessive", "modifier", "relation", "genitive")
    for start in range(max(link - 3, 0), link) if text.has(link, "for", "fitting") else ():
        if tuple(text.words[start:link]) in lexicon.phrases:
            return " ".join(text.words[start:link])
    return _noun_of(text, words)


def _noun_of(text: Text, words: range) -> str | None:
    """The kiln of "my zorbo kiln" and "my kiln is a zorbo", but not of "my zorbo kiln trip"."""
    end, last = (
        text.after(words.stop, "device", "generic"),
        text.before(words.start, "be", "article", "model"),
    )
    if end > words.stop and text.has(end, "cue", "model"):
        return " ".join(text.words[words.stop : end])
    if last < words.start - 1 and text.has(last, "device", "generic"):
        return " ".join(text.words[text.before(last, "device", "generic") + 1 : last + 1])
    return None
