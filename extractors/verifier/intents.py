"""Checks what was searched for: each detail typed, wanted or avoided as the model says, and for whom."""

from bisect import bisect_left

from extractors.verifier.brands import lasting_attitude
from extractors.verifier.evidence import FOREIGN, UNTYPED, Evidence, Refusal
from extractors.verifier.text import Text
from schemas.reading import Intent, Recipient
from schemas.verified import Span, VerifiedIntent


def check_intent(evidence: Evidence, intent: Intent) -> VerifiedIntent | None:
    """The intent with only what holds; nothing if its product does not, or is sensitive."""
    product = _product(evidence, intent.product)
    if product is None:
        return None

    def kept(key: str, values: list[str]) -> list[Span]:
        if not values:
            return []
        found = (_detail(evidence, key, value, product) for value in dict.fromkeys(values))
        return [evidence.text.span(words) for words in found if words]

    recipient, person = _recipient(evidence, intent, product)
    return VerifiedIntent(
        product=evidence.text.span(product),
        attributes=kept("attributes", intent.attributes),
        colors=kept("colors", intent.colors),
        colors_avoided=kept("colorsAvoided", intent.colors_avoided),
        sizes=kept("sizes", intent.sizes),
        budget=next(iter(kept("budget", [intent.budget] if intent.budget else [])), None),
        brands=kept("brands", intent.brands),
        brands_avoided=kept("brandsAvoided", intent.brands_avoided),
        fits=kept("fits", intent.fits),
        corrected=intent.corrected,
        for_=recipient,
        person=evidence.text.span(person) if person else None,
    )


def _product(evidence: Evidence, value: str) -> range | None:
    """Stops "thanks buddy" as a search for a buddy."""
    text, refusal = evidence.text, UNTYPED
    places = text.find(value)
    if any(map(evidence.screen.touches, places)):
        return None
    for words in places:
        if text.is_foreign(words.start):
            refusal = Refusal("language", FOREIGN, words.start)
        elif _is_small_talk(text, words):
            refusal = Refusal("typed", "thanks and small talk are no product", words.start)
        else:
            return words
    evidence.refuse("product", value, refusal)
    return None


def _is_small_talk(text: Text, words: range) -> bool:
    return (
        all(text.has(at, "cue", "chat") and not text.has(at, "verb", "accessory") for at in words)
        and text.has(
            text.before(words.start, "chat", "adverb", "determiner", "comma"), "thanks", "be", "edge"
        )
        and text.has(text.after(words.stop, "chat"), "cue")
    )


def _detail(evidence: Evidence, key: str, value: str, product: range) -> range | None:
    """The nearest place that bears the value out, and one in an earlier message only as a last resort."""
    if (key, value) not in evidence.details:
        evidence.details[key, value] = _places(evidence, key, value)
    places, text = evidence.details[key, value], evidence.text
    at, message = (
        bisect_left(places, product.start, key=lambda words: words.start),
        text.message[product.start],
    )
    return min(
        places[max(at - 1, 0) : at + 1],
        key=lambda words: (text.message[words.start] < message, abs(words.start - product.start)),
        default=None,
    )


def _places(evidence: Evidence, key: str, value: str) -> list[range]:
    text = evidence.text
    places = [words for words in text.find(value) if not text.is_foreign(words.start)]
    if not places:
        evidence.refuse(key, value, UNTYPED)
    if not places or any(map(evidence.screen.touches, places)):
        return []
    first = places[0].start
    if key in ("colors", "brands"):
        places = [
            words for words in places if not _is_excluded(evidence, words) or _is_complaint(evidence, words)
        ]
    elif key.endswith("Avoided"):
        places = [words for words in places if _is_excluded(evidence, words)]
        # After "yellow converse", "these are not even yellow" asks for yellow again.
        places = [words for words in places if not (words.start > first and _is_complaint(evidence, words))]
    if not places:
        reason = "it was wanted, not ruled out" if key.endswith("Avoided") else "it was ruled out"
        evidence.refuse(key, value, Refusal("asserted", reason, first))
    return places


def _is_excluded(evidence: Evidence, words: range) -> bool:
    return evidence.text.around(words.start, "without", "negation", "hate", "shunned", "ended") and (
        words.start in evidence.text.denied
        or evidence.parse.frames[words.start].mood in ("negation", "ended")
        or lasting_attitude(evidence.parse, words) == "brandAvoided"
    )


def _is_complaint(evidence: Evidence, words: range) -> bool:
    """Says what the results are, where an exclusion says what they should be."""
    frame = evidence.parse.frames[words.start]
    before = evidence.text.words[max(words.start - 3, 0) : words.start]
    return frame.mood == "negation" and (
        ("be" in frame.verb and not frame.inherited) or not {"still", "even", "siguen"}.isdisjoint(before)
    )


def _recipient(evidence: Evidence, intent: Intent, product: range) -> tuple[Recipient, range | None]:
    if intent.for_ == "shopper":
        if _is_the_shoppers(evidence, product):
            return "shopper", None
        refusal = Refusal("first_person", "no first-person words are about this product", product.start)
        evidence.refuse("for", "shopper", refusal, weakened=True)
    elif intent.for_ == "someone_else":
        named = evidence.named(intent.person, "person", "child") if intent.person else None
        if isinstance(named, list):
            words = min(named, key=lambda each: abs(each.words.start - product.start)).words
            return "someone_else", None if evidence.screen.touches(words) else words
        if named and intent.person:
            evidence.refuse("person", intent.person, named)
        if any(
            each.who.kind in ("person", "child")
            for each in evidence.subjects.owner(product, "sensitive").mentions
        ):
            return "someone_else", None
        refusal = Refusal("recipient", "no relationship, name or age is its recipient", product.start)
        evidence.refuse("for", "someone_else", refusal, weakened=True)
    return "unclear", None


def _is_the_shoppers(evidence: Evidence, product: range) -> bool:
    """First-person words stand in its message, or in one beside it that names no product."""
    text, frames, cues = evidence.text, evidence.parse.frames, evidence.first_person
    at, owner = bisect_left(cues, product.start), evidence.subjects.owner(product, "owns")
    near, clause = cues[max(at - 1, 0) : at + 1], frames[product.start].clause
    if owner.may_be_shopper:
        messages = {text.message[cue] for cue in near}
        return text.message[product.start] in messages or not messages <= evidence.products
    # In "case for my pixel and one for my mom", the first is the shopper's.
    contested = any(frames[each.lead].clause == clause for each in owner.mentions)
    return not contested and any(frames[cue].clause == clause and text.has(cue - 1, "for") for cue in near)
