"""Rule `asserted` for brands: a like or dislike must be lasting, and point the way that the model says."""

import re

from extractors.verifier.clauses import Parse
from schemas.reading import FactKey

_HABITS = {"buy", "have", "wear", "eat"}


def lasting_attitude(parse: Parse, words: range) -> FactKey | None:
    """Stops "nike shoes", "not nike", "I only want nike" and "I like the dell one": none of them lasts."""
    text, frame = parse.text, parse.frames[words.start]
    lead = text.before(words.start, "modifier")
    one_item = text.has(lead, "determiner", "relative") and text.has(words.stop, "anaphor")
    if (
        one_item
        or text.has(lead, "filler")
        or (text.has(lead, "pointing", "possessive") and not text.has(lead + 1, "favorite"))
    ):
        return None
    if text.has(lead, "solely") or (text.has(lead, "without") and frame.mood == "negation"):
        return "brandLiked" if frame.verb & _HABITS else None  # "I never buy anything but bosch"
    # With no comma, the verb of "kettle never buying bodum again" has no clause of its own.
    refusal = text.before(words.start, "modifier", "buy")
    if text.has(refusal, "never", "without") and text.words[words.stop] in ("again", "ever"):
        return "brandAvoided"
    if text.has(lead, "negation", "without") and not text.has(lead, "never"):
        return "brandAvoided" if parse.in_clause(words.start, "shunned") else _remark(parse, words)
    described = "be" in frame.verb or (
        text.has(words.start - 1, "degree") and text.has(words.stop + 1, "comma")
    )
    if described and text.has(words.stop, "fan", "audience", "kin") and frame.mood == "plain":
        return "brandLiked"  # "I'm a makita guy"; "huge makita fan, need a drill"
    if "like" in frame.verb and frame.nouns > 1:
        return None  # "I like warm socks nike"
    if frame.verb & {"like", "hate"} and _is_common_noun(parse, words):
        return None  # "I like thrillers", "I hate the buzzing"
    return _attitude(parse, words.start) or _remark(parse, words)


def _is_common_noun(parse: Parse, words: range) -> bool:
    """Plural or after an article, with no capital, and not a maker that we know, as "crocs" is."""
    text, span = parse.text, parse.text.span(words)
    typed = text.session[span.message][span.start : span.end]
    common = text.has(words.start - 1, "article", "determiner") or re.search(r"[^s'’aiou]s$", typed)
    return bool(common) and typed.islower() and not text.tags_of(words) & {"label", "device"}


def _remark(parse: Parse, words: range) -> FactKey | None:
    """The attitude in what follows, if that names nothing else: "not seiko, never again"."""
    text = parse.text
    end = text.after(words.stop, "garment", "shoes", "generic", "chat")
    rest = range(end, min(end + 12, text.bounds[text.message[words.start]].stop))
    tags = text.tags_of(rest)
    if text.has(end, "third") and "shunned" in tags and not tags & {"device", "label", "but"}:
        return "brandAvoided"  # "samsung has let me down twice, never again"
    for at in rest:
        if not text.has(at, "cue", "modifier", "ordinary", "relation", "chat") and not text.has(at - 1, "be"):
            break
        # "and I love them" has its object, where "and I only buy" is about to name another brand.
        closed = text.has(text.after(at + 1, "adverb"), "stop", "comma", "and", "for")
        if (closed or text.has(at, "anaphor", "shunned", "favorite")) and (attitude := _attitude(parse, at)):
            return attitude
    return None


def _attitude(parse: Parse, at: int) -> FactKey | None:
    frame = parse.frames[at]
    own = parse.clause_tags[frame.clause]
    # "I only buy bosch and makita", "my favorite brand is bosch"
    tags = own | parse.clause_tags[frame.clause - 1] if frame.inherited or frame.about else own
    if frame.mood in ("supposed", "planned") or "past" in frame.verb:
        return None
    if frame.mood == "ended":
        return "brandAvoided" if "buy" in frame.verb or frame.verb >= {"hate", "ended"} else None
    if frame.mood == "negation":
        if "solely" in tags:
            return "brandLiked"  # "I won't buy anything else"
        refused = frame.verb & {"like", "buy"} or ("never" in tags and _is_habit(frame.verb))
        return "brandAvoided" if refused or "shunned" in tags else None
    if "hate" in frame.verb or "shunned" in own:
        return "brandAvoided"
    liked = "like" in frame.verb or "favorite" in tags or (frame.verb & _HABITS and "always" in tags)
    return "brandLiked" if liked else None


def _is_habit(verb: frozenset[str]) -> bool:
    """ "I never use hp" refuses it, and "I never owned an hp" does not."""
    return bool(verb & {"wear", "want"}) or ("have" in verb and not verb & {"elliptic", "perfect"})
