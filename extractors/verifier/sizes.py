"""Rule `typed` for sizes: the right shape, and the size of the right kind of thing."""

from bisect import bisect_left

from extractors.verifier.clauses import Parse
from language.sizes import system_of
from language.spelling import normalize
from schemas.reading import FactKey

_GOODS_OF = {"shoeSize": "shoes", "clothingSize": "garment"}
_GOODS = ("shoes", "garment", "trinket", "sized")


class Sizes:
    """Judges the sizes of one session."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.text = parse, parse.text
        text = self.text
        # The last noun of a compound says what it is: "dress shoes", "shoe rack".
        self._goods = [
            at
            for at in range(len(text.words))
            if text.has(at, *_GOODS)
            and not (text.has(at + 1, *_GOODS) and not text.has(at + 1, "label", "size"))
        ]

    def misfit(self, words: range, key: FactKey, stated: bool) -> str | None:
        """Why these words are no such size. Stops "10 foot tree", "ring size 7" and "jordan 11"."""
        text = self.text
        system = system_of(text.vocabulary.keys[key], normalize(key, text.span(words).value))
        wanted, lettered = _GOODS_OF[key], system == "letter"
        if not system or text.has(words.start, "anaphor"):
            return "it is not shaped like this kind of size"
        if self._is_a_measure(words):
            return "it measures something else"
        if text.has(words.start - 1, "device") and not text.has(words.start - 1, "relation", "garment"):
            return "it is part of a model's name"
        goods = self._nearest_goods(words, wanted, stated, lettered)
        # No adult has such feet, so "I'm a 32" is about clothes.
        if goods is None and system == "child":
            return "it is not the size of shoes"
        # An unlisted product "for men" or "women's" is worn, as a rule: "mens rain shell xl".
        if not ((stated or text.around(words.start, "gender")) if goods is None else text.has(goods, wanted)):
            return f"it is not the size of {'shoes' if key == 'shoeSize' else 'clothes'}"
        return None if self._is_marked(words, stated, lettered) else "nothing marks it as a size"

    def _is_a_measure(self, words: range) -> bool:
        text, end = self.text, words.stop
        # No unit follows in "size 11 feet" or "size 39 $300 max".
        other_word = text.has(end, "shoes") or (text.has(end, "currency") and text.has(end + 1, "number"))
        unit = text.has(end, "unit", "period", "age", "quote") and not other_word
        return unit or text.has(words.start - 1, "price", "currency")

    def _nearest_goods(self, words: range, wanted: str, stated: bool, lettered: bool) -> int | None:
        text, frames = self.text, self.parse.frames
        place = bisect_left(self._goods, words.start)
        worn = ("garment", "trinket") if lettered else ("shoes", "garment", "trinket")
        ranked = []
        for at in self._goods[max(place - 3, 0) : place + 3]:
            apart = frames[at].clause != frames[words.start].clause
            # "I wear a medium" holds whatever mat or boots were searched for before it.
            if stated and apart and not text.has(at, *worn):
                continue
            elsewhere = text.message[at] != text.message[words.start]
            attached = (
                not apart
                and words.stop <= at <= text.after(words.stop, "inside", "fit", "genitive", "modifier") + 1
            )
            # After "boots and a jacket", "I'm a 9 and a large" gives each its own.
            unwanted = stated and apart and not text.has(at, wanted)
            order = (elsewhere, apart, text.has(at, "label"), unwanted, not attached, at > words.start)
            ranked.append((order, abs(at - words.start), at))
        return min(ranked)[-1] if ranked else None

    def _is_marked(self, words: range, stated: bool, lettered: bool) -> bool:
        text, frame = self.text, self.parse.frames[words.start]
        before = text.before(words.start, "fit", "genitive", "comma", "be", "article", "adverb", "audience")
        if text.has(before, "size") or text.has(words.stop, "size") or "size" in frame.about:
            return True
        # "32x30", "9.5" and "xl" are sizes wherever they stand beside the right goods.
        if len(words) > 1 or text.words[words.start].startswith("x") or (stated and "wear" in frame.verb):
            return True
        in_a_size = text.has(text.before(words.start, "article"), "inside")  # "got them in a 9"
        counted = ("have" in frame.verb and not in_a_size) or text.words[words.start - 1] == "of"
        # A stated half size may stand before a word that describes the shoes: "I'm a 10.5 trail shoes".
        half = stated and text.words[words.start].endswith(".5") and text.has(words.stop + 1, "shoes")
        if counted or not (half or text.has(words.stop, "cue", "fit", "shoes", "garment", "color")):
            return False  # "medium wash jeans", "I have 10 of these", "pack of 6"
        if lettered or not text.words[words.start].isalnum() or text.has(words.stop, "fit", "inside"):
            return True
        if text.has(words.start - 1, "article", "fit", "genitive"):
            return True
        if frame.subjects and not frame.about and "be" in frame.verb:
            return False  # "I'm 34" is an age.
        return text.has(before, "cue") or (
            text.has(before, "shoes", "garment") and not text.has(before, "label")
        )
