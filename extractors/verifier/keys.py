"""Rule `typed`, second half: whether typed words fit their key, said outright or only implied."""

from extractors.verifier.clauses import Parse
from extractors.verifier.text import Text
from schemas.reading import FactKey

# Words that a model copies along with a value: "size 9", "oily skin", "my kindle".
TRIMMED: dict[FactKey, tuple[str, ...]] = {
    "owns": ("possessive", "determiner"),
    "shoeSize": ("size", "determiner", "shoes"),
    "clothingSize": ("size", "determiner", "garment"),
    "skinType": ("skin", "possessive"),
    "hairType": ("hair", "possessive"),
    "diet": ("dieting", "determiner"),
    "pet": ("possessive", "determiner", "genitive"),
    "activity": ("possessive", "determiner"),
    "household": ("possessive", "article", "aged"),
    "brandLiked": (),
    "brandAvoided": (),
}
_OTHER_KINDS = {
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
}
_VAGUE = ("cue", "modifier", "ordinary", "generic", "number", "size", "letter_size", "unit", "pursuit")


def _all(text: Text, words: range, *tags: str) -> bool:
    return all(text.has(at, *tags) for at in words)


def device_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "my phone", "my budget" and, as a search for the device itself, "iphone 12 unlocked"."""
    text, tags = parse.text, parse.text.tags_of(words)
    listed = "device" in tags
    if tags & {"link", "self", "stop", "comma"} or (
        not listed
        and (
            tags & _OTHER_KINDS
            or _all(text, words, *_VAGUE, "accessory", "shoes", "garment", "activity", "trinket", "sized")
        )
    ):
        return "it is no specific device"
    mention = parse.mention_at.get(words.start)
    if mention and mention.kind == "person":
        return "it names a person"
    if text.has(words[-1], "accessory") and not text.has(words[-1], "device", "generic"):
        return "it is an accessory"
    frame = parse.frames[words.start]
    if stated:
        known = listed or "number" in tags or "have" in frame.verb or frame.about
        return (
            None
            if known or ("do" not in frame.verb and any("accessory" in each for each in text.message_tags))
            else "nothing shows that it is a device"
        )
    link = text.before(
        words.start, "determiner", "modifier", "device", "number", "possessive", "genitive", "relation"
    )
    if text.has(link, "for", "fitting") and not text.has(link, "verb"):
        served = (
            text.around(link, "accessory")
            or text.has(link - 1, "cue")
            or not text.has(link - 1, "price", "ordinary")
        )
        return (
            None
            if served and (listed or "number" in tags or text.around(link, "accessory"))
            else "nothing shows that it is a device"
        )
    clause = frame.clause
    for at in (*range(words.stop, words.stop + 6), *range(words.start - 1, words.start - 4, -1)):
        beside = 0 <= at < len(text.words) and (
            parse.frames[at].clause == clause
            or (text.message[at] == text.message[words.start] and not frame.verb)
        )
        # "kindle with case" is a kindle.
        if beside and text.has(at, "accessory") and "with" not in text.tags_of(range(words.stop, at)):
            return None
    message = text.message[words.start]
    if (
        message
        and _all(text, text.bounds[message], "cue", "device", "number", "modifier")
        and not frame.verb & {"want", "buy"}
        and {"accessory", "generic"} <= text.message_tags[message - 1]
    ):
        return None  # "phone case", then "iphone 13"
    return "a search for a device does not imply owning it"


def pet_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "hot dog buns", "cat ears headband" and "dog calendar"."""
    text, tags = parse.text, parse.text.tags_of(words)
    if "animal" not in tags:
        # An unlisted breed is a word that no list knows, near things for animals.
        unknown = not tags - {"modifier", "color", "guess"} and not _all(text, words, "modifier")
        if not (stated and unknown and any(each & {"supply", "animal"} for each in text.message_tags)):
            return "it is no animal"
    elif tags & {"cue", "supply", "relation"} - ({"cue"} if len(words) == 1 else set()):
        return "it is more than an animal"
    if stated:
        return None
    following = range(words.stop, text.after(words.stop, "animal", "genitive") + 3)
    link = text.before(
        words.start, "determiner", "modifier", "age", "animal", "possessive", "genitive", "relation"
    )
    for at in following:
        if text.has(at, "supply"):
            return None
        if text.has(at, "cue", "titled") and not text.has(at, "genitive"):
            break
    if (
        text.has(link, "for", "of")
        and (text.has(link, "for") or text.has(link - 1, "supply"))
        and text.has(following.start, "cue", "animal", "size", "modifier")
    ):
        return None
    return None if text.has(link, "supply") else "nothing for the animal was searched for"


def type_misfit(parse: Parse, words: range, stated: bool, part: str) -> str | None:
    """A skin or hair type needs its noun. Stops "dry bag", "curly fries" and "curly hair wig"."""
    text, kind = parse.text, f"{part}_type"
    if (
        not text.has(words.start, kind)
        and not text.has(words[-1], kind)
        or not _all(text, words, kind, "and", "comma", "adverb", "modifier", "to")
    ):
        return f"it is no {part} type"
    between = ("skin_type", "hair_type", "and", "comma", "adverb", "modifier", "to")
    noun = next(
        (
            at
            for at in range(words[-1], words.stop + 7)
            if text.has(at, "skin", "hair") or not text.has(at, *between)
        ),
        0,
    )
    if not text.has(noun, "skin", "hair"):
        noun = text.before(words.start, *between, "be", "ordinary", "determiner", "negation", "inside")
    if text.has(noun, part):
        return (
            "it describes the product" if not stated and parse.in_clause(words.start, "false_hair") else None
        )
    unnamed = not text.has(noun, "skin", "hair") and text.has(words.stop, "cue")
    if (
        unnamed
        and stated
        and (part in parse.frames[words.start].about or any(part in each for each in text.message_tags))
    ):
        return None
    return (
        None
        if part == "hair" and text.tags_of(words) & {"hair_type"} and text.words[words.start][0].isdigit()
        else f"it was not said of {part}"
    )


def diet_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "vegan leather" and "I'm tired"."""
    text = parse.text
    if not (
        _all(text, words, "diet", "adverb", "modifier")
        and "diet" in text.tags_of(words)
        or text.has(words.stop, "dieting")
        and not text.has(words.start, "cue")
    ):
        return "it is no diet"
    goods = ("inedible", "shoes", "garment", "trinket")
    if text.has(words.stop, *goods) or (not stated and parse.in_clause(words.start, *goods)):
        return "it describes something that is not eaten"
    return None


def activity_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "yoga pants", and "I love yoga pants"."""
    text, tags, frame = parse.text, parse.text.tags_of(words), parse.frames[words.start]
    if not stated:
        return "a search for gear does not show an activity"
    if "activity" not in tags:
        gerund = any(text.words[at].endswith("ing") and not text.has(at, "cue") for at in words)
        done = "do" in frame.verb or text.has(words.stop, "pursuit") or "pursuit" in frame.about
        if (
            tags & {*_OTHER_KINDS, "device", "shoes", "garment", "number"}
            or _all(text, words, *_VAGUE)
            or not (gerund or done)
        ):
            return "it is no activity"
    gear = text.has(words[-1], "shoes", "garment") or (
        frame.verb & {"like", "be"}
        and text.has(words.stop, "shoes", "garment", "accessory", "sized")
        and not text.has(words.stop, "pursuit")
    )
    return (
        "it describes the product"
        if gear
        and "activity" not in text.tags[words[-1]]
        or gear
        and text.has(words.stop, "shoes", "garment", "accessory", "sized")
        else None
    )


def age_misfit(parse: Parse, words: range, stated: bool) -> str | None:
    """Stops "my son is a 7", which is a size."""
    text = parse.text
    if _all(text, words, "age"):
        return None
    if not (text.has(words.start, "number") and _all(text, words, "number", "period")):
        return "it is no age"
    marked = (
        text.has(words.stop, "period", "age")
        or text.has(words[-1], "period")
        or text.has(words.start - 1, "aged")
    )
    bare = text.has(words.stop, "cue") and text.has(
        text.before(words.start, "adverb", "planned"), "be", "comma", "genitive", "relation"
    )
    return None if marked or bare else "nothing marks it as an age"


def brand_misfit(parse: Parse, words: range) -> str | None:
    """Stops "I love hiking" and "I love this jacket"."""
    text, tags = parse.text, parse.text.tags_of(words)
    common = (
        *_VAGUE,
        "activity",
        "shoes",
        "garment",
        "accessory",
        "animal",
        "diet",
        "relation",
        "audience",
        "inedible",
    )
    if not tags & {"device", "label"} and _all(text, words, *common) or tags & {"self", "instrument"}:
        return "it is no brand"
    return None
