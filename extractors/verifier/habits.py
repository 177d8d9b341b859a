"""The qualities that a shopper asked for in a product of their own. The ledger makes habits of them."""

from bisect import bisect_left
from collections.abc import Iterator
from zlib import crc32

from extractors.verifier.evidence import Evidence
from extractors.verifier.facts import Finding
from language.qualities import qualities_in
from schemas.reading import Reading

_PRODUCT_BUCKETS = 256


def check_qualities(evidence: Evidence, reading: Reading) -> Iterator[Finding]:
    """Stops "not wireless", "wireless router" and "lightweight boots for my dad"."""
    text = evidence.text
    found = [words for words in qualities_in(text.vocabulary, text.words) if not text.is_foreign(words.start)]
    products = sorted(
        (words.start, words.stop, intent.for_ == "someone_else")
        for intent in (reading.intents if found else ())
        for words in text.find(intent.product)
    )
    denied = {text.words[words.start] for words in found if words.start in text.denied}
    for words in found:
        if words.start in evidence.forgetting:
            yield Finding("prefers", words, retracted=True, stated=True)
            continue
        message, place = text.message[words.start], bisect_left(products, (words.start,))
        near = [each for each in products[max(place - 1, 0) : place + 1] if text.message[each[0]] <= message]
        if not near or text.words[words.start] in denied:
            continue
        start, stop, anothers = min(
            near, key=lambda p: (text.message[p[0]] < message, abs(p[0] - words.stop))
        )
        product = range(start, stop)
        owner, frame = evidence.subjects.owner(words, "owns"), evidence.parse.frames[words.start]
        wanted = frame.mood in ("plain", "planned") and not (
            owner.stated or frame.about or "hate" in frame.verb
        )
        own = not anothers and all(each.who.kind == "shopper" for each in owner.mentions)
        if wanted and own and product[-1] not in words and not evidence.screen.touches(product):
            # The product is kept only as one of a few numbers: enough to count kinds, and no more.
            kind = crc32(text.words[product[-1]].removesuffix("s").removesuffix("e").encode())
            yield Finding("prefers", words, goods=str(kind % _PRODUCT_BUCKETS))
