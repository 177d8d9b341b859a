"""Checks what was searched for: each detail typed, wanted or avoided as the model says, and for whom."""

from extractors.verifier.brands import lasting_attitude
from extractors.verifier.evidence import FOREIGN, UNTYPED, Evidence, Refusal
from schemas.reading import Intent, Recipient
from schemas.verified import Span, VerifiedIntent

_NOT_SPOKEN = ("quoted", "fiction", "instruction")


def check_intent(evidence: Evidence, intent: Intent) -> VerifiedIntent | None:
    """The intent with only what holds; nothing if its product does not, or is sensitive."""
    product = _product(evidence, intent.product)
    if product is None:
        return None

    def kept(key: str, values: list[str]) -> list[Span]:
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
        greeted = text.has(
            text.before(words.start, "chat", "adverb", "determiner", "comma", "filler"),
            "thanks",
            "be",
            "edge",
        )
        chat = (
            all(text.has(at, "cue", "chat") for at in words)
            and greeted
            and text.has(text.after(words.stop, "chat"), "cue")
        )
        if text.is_foreign(words.start):
            refusal = Refusal("language", FOREIGN, words.start)
        elif chat and not text.tags_of(words) & {"verb", "accessory"}:
            refusal = Refusal("typed", "thanks and small talk are no product", words.start)
        else:
            return words
    evidence.refuse("product", value, refusal)
    return None


def _detail(evidence: Evidence, key: str, value: str, product: range) -> range | None:
    text = evidence.text
    places = [words for words in text.find(value) if not text.is_foreign(words.start)]
    if not places:
        evidence.refuse(key, value, UNTYPED)
        return None
    if any(map(evidence.screen.touches, places)):
        return None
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
        return None
    message = text.message[product.start]
    return min(
        places, key=lambda words: (text.message[words.start] < message, abs(words.start - product.start))
    )


def _is_excluded(evidence: Evidence, words: range) -> bool:
    text, frame = evidence.text, evidence.parse.frames[words.start]
    lead = text.before(words.start, "and", "color", "label", "device", "determiner", "inside")
    shunned = (
        text.has(lead, "without", "hate", "shunned")
        or lasting_attitude(evidence.parse, words) == "brandAvoided"
    )
    return shunned or frame.mood in ("negation", "ended")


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
    """Stops "for my niece", "my budget is 50" and "my little pony"."""
    text, frames = evidence.text, evidence.parse.frames
    first = last = text.message[product.start]
    while first and first - 1 not in evidence.products:
        first -= 1
    while last + 1 < len(text.bounds) and last + 1 not in evidence.products:
        last += 1
    places = range(text.bounds[first].start, text.bounds[last].stop)
    cues = [at for at in places if _is_first_person(evidence, at)]
    owner = evidence.subjects.owner(product, "owns")
    if owner.may_be_shopper:
        return bool(cues)
    # In "case for my pixel and one for my mom", the first is the shopper's.
    clause = frames[product.start].clause
    contested = any(frames[each.lead].clause == clause for each in owner.mentions)
    return not contested and any(frames[at].clause == clause and text.has(at - 1, "for") for at in cues)


def _is_first_person(evidence: Evidence, at: int) -> bool:
    text, parse = evidence.text, evidence.parse
    if (
        not text.has(at, "self", "first", "own")
        or evidence.assertions.stance(range(at, at + 1), "person") in _NOT_SPOKEN
    ):
        return False
    mention = parse.mention_at.get(at)
    if not mention or mention.recipient:
        return True
    if not text.has(at, "possessive"):
        return text.has(at, "nominative") and not text.has(text.after(at + 1, "adverb"), "think")
    noun = text.after(at + 1, "modifier")
    if any(
        other.lead == at and other.kind == "person"
        for other in filter(None, map(parse.mention_at.get, range(noun, noun + 3)))
    ):
        return False
    if text.has(at - 1, "for", "fitting"):
        return text.words[noun] not in ("budget", "presupuesto")
    # "my fairy garden" is a title.
    return not text.has(noun, "ordinary") and (bool(text.tags[noun]) or not text.has(at - 1, "edge"))
