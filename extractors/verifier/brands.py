"""Rule `asserted` for brands: a like or dislike must be lasting, and point the way that the model says."""

from extractors.verifier.clauses import Parse
from schemas.reading import FactKey

_HABITS = {"buy", "have", "wear", "eat"}


def lasting_attitude(parse: Parse, words: range) -> FactKey | None:
    """Stops "nike shoes", "not nike", "I only want nike" and "I like the dell one", which are about one search."""
    text, frame, at = parse.text, parse.frames[words.start], words.start
    if (
        text.has(text.before(at, "modifier"), "pointing")
        or text.has(words.stop, "anaphor")
        and text.has(at - 1, "determiner")
    ):
        return None
    if frame.mood in ("supposed", "planned") or "past" in frame.verb:
        return None
    if text.has(at - 1, "solely") or (text.has(at - 1, "without") and frame.mood == "negation"):
        return "brandLiked" if frame.verb & _HABITS else None  # "I never buy anything but bosch"
    if frame.mood == "negation" or text.has(at - 1, "without"):
        never = parse.in_clause(at, "shunned") or (
            parse.in_clause(at, "never")
            and frame.verb & {"buy", "wear", "have"}
            and "elliptic" not in frame.verb - {"buy"}
        )
        return (
            "brandAvoided"
            if never
            or (
                frame.mood == "negation" and frame.verb & {"like", "buy"} and not text.has(at - 1, "negation")
            )
            else None
        )
    if "hate" in frame.verb or (frame.mood == "ended" and "buy" in frame.verb):
        return "brandAvoided"
    if text.has(text.after(words.stop, "comma", "stop", "generic", "adverb"), "shunned"):
        return "brandAvoided"
    habit = frame.verb & _HABITS and (
        parse.in_clause(at, "always") or (frame.inherited and "always" in parse.clause_tags[frame.clause - 1])
    )
    favorite = (
        parse.in_clause(at, "favorite")
        or "ordinary" in frame.about
        and "favorite" in parse.clause_tags[frame.clause - 1]
        or text.has(
            text.after(words.stop, "be", "possessive", "determiner", "adverb", "relation", "genitive"),
            "favorite",
            "always",
        )
    )
    fan = "be" in frame.verb and text.words[words.stop] in (
        "fan",
        "person",
        "guy",
        "girl",
        "loyalist",
        "user",
    )
    return (
        "brandLiked" if frame.mood == "plain" and ("like" in frame.verb or habit or favorite or fan) else None
    )
