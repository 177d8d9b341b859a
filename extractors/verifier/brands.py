"""Rule `asserted` for brands: a like or dislike must be lasting, and point the way that the model says."""

from extractors.verifier.clauses import Parse
from schemas.reading import FactKey

_HABITS = {"buy", "have", "wear", "eat"}


def lasting_attitude(parse: Parse, words: range) -> FactKey | None:
    """Stops "nike shoes", "not nike", "I only want nike" and "I like the dell one": each is about one search."""
    text, frame = parse.text, parse.frames[words.start]
    lead = text.before(words.start, "modifier")
    if text.has(lead, "pointing") or (text.has(lead, "determiner") and text.has(words.stop, "anaphor")):
        return None
    if text.has(lead, "solely") or (text.has(lead, "without") and frame.mood == "negation"):
        return "brandLiked" if frame.verb & _HABITS else None  # "I never buy anything but bosch"
    if text.has(lead, "negation", "without") and not text.has(lead, "never") and frame.verb:
        return "brandAvoided" if parse.in_clause(words.start, "shunned") else _remark(parse, words)
    return _attitude(parse, words.start) or _remark(parse, words)


def _remark(parse: Parse, words: range) -> FactKey | None:
    """The attitude in what follows, if that names nothing else: "not seiko, never again"."""
    text = parse.text
    end = text.after(words.stop, "garment", "shoes", "generic", "chat")
    for at in range(end, min(end + 12, text.bounds[text.message[words.start]].stop)):
        if not text.has(at, "cue", "modifier", "ordinary", "relation", "chat") and not text.has(at - 1, "be"):
            break
        # "and I love them" has its object, where "and I only buy" is about to name another brand.
        complete = text.has(text.after(at + 1, "adverb"), "stop", "comma", "and", "for") or text.has(
            at, "anaphor", "shunned", "favorite"
        )
        if complete and (attitude := _attitude(parse, at)):
            return attitude
    return None


def _attitude(parse: Parse, at: int) -> FactKey | None:
    frame = parse.frames[at]
    tags = parse.clause_tags[frame.clause] | (
        parse.clause_tags[frame.clause - 1] if frame.inherited or frame.about else set()
    )
    if frame.mood in ("supposed", "planned") or "past" in frame.verb:
        return None
    if frame.mood == "negation":
        if "solely" in tags:
            return "brandLiked"  # "I won't buy anything else"
        refused = frame.verb & {"like", "buy"} or ("never" in tags and frame.verb & {"wear", "want"})
        return "brandAvoided" if refused or "shunned" in tags else None
    if (
        "hate" in frame.verb
        or (frame.mood == "ended" and "buy" in frame.verb)
        or "shunned" in parse.clause_tags[frame.clause]
    ):
        return "brandAvoided"
    liked = "like" in frame.verb or "favorite" in tags or (frame.verb & _HABITS and "always" in tags)
    return "brandLiked" if liked and frame.mood == "plain" else None
