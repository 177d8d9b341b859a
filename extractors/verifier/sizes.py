"""Rule `typed` for sizes: the right shape, and the size of the right kind of thing."""

from bisect import bisect_left

from extractors.verifier.clauses import Parse
from language.sizes import REGIONS, system_of
from language.spelling import normalize
from schemas.reading import FactKey

_GOODS_OF = {"shoeSize": "shoes", "clothingSize": "garment", "ringSize": "finger"}
MEASURES = frozenset({*_GOODS_OF, "height", "braSize"})
_LONGEST = 8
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

    def _system(self, words: range, key: FactKey) -> str | None:
        return system_of(self.text.vocabulary.keys[key], normalize(key, self.text.span(words).value))

    def first(self, words: range, key: FactKey) -> range:
        """The first size in a value that runs on: the 4 of "4, sometimes 6"."""
        starts = (words[:length] for length in range(min(len(words), _LONGEST), 0, -1))
        return next(
            (each for each in starts if self.text.is_boundary(each.stop) and self._system(each, key)), words
        )

    def misfit(self, words: range, key: FactKey, stated: bool) -> str | None:
        """Why these words are no such size. Stops "10 foot tree", "ring size 7" and "jordan 11"."""
        text, system = self.text, self._system(words, key)
        if not system or text.has(words.start, "anaphor"):
            return "it is not shaped like this kind of size"
        if text.has(words.start - 1, "device") and not text.has(words.start - 1, "relation", "garment"):
            return "it is part of a model's name"
        if key not in _GOODS_OF:
            # Goods come in every length and amperage: "6 ft pole", "my 30a charger".
            worn = text.has(words.stop, "cue", "number", "fit", "size", "stature", "garment", "bust", "age")
            worn = worn or "be" in self.parse.frames[words.start].verb
            shown = stated or (key == "braSize" and text.anywhere("bust"))
            return None if worn and shown else "it measures something else"
        if self._is_a_measure(words):
            return "it measures something else"
        wanted, lettered = _GOODS_OF[key], system == "letter"
        if (goods := self._nearest_goods(words, wanted, stated, lettered)) is not None:
            fits = text.has(goods, wanted)
        else:
            # An unlisted product "for men" is worn, as a rule. No adult's feet are a 32.
            fits = (stated or text.around(words.start, "gender")) and system != "child" and key != "ringSize"
        if not fits:
            return "it is the size of something else"
        return None if self._is_marked(words, stated, lettered) else "nothing marks it as a size"

    def region(self, words: range) -> str | None:
        """The "uk" of "UK size 9" and "a 9 in UK sizes"."""
        text = self.text
        beside = (
            text.before(words.start, "size", "gender", "genitive"),
            text.after(words.stop, "inside", "size"),
        )
        return next((region for at in beside for region in REGIONS if text.has(at, region)), None)

    def garment(self, words: range, stated: bool) -> str | None:
        """What a size is for. "I wear a medium" is for nothing that another clause names."""
        text, frames = self.text, self.parse.frames
        at = self._nearest_goods(words, "garment", stated, lettered=False)
        if at is None or not text.has(at, "garment") or text.has(at, "label"):
            return None
        if stated and frames[at].clause != frames[words.start].clause:
            return None
        # Yoga pants come in other sizes than pants.
        return " ".join(text.words[at - text.has(at - 1, "activity") : text.after(at, "garment")])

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
        if (
            len(words) > 1
            or text.words[words.start].startswith("x")
            or text.words[words.start].endswith(".5")
        ):
            return True
        if stated and ("wear" in frame.verb or self.parse.in_clause(words.start, "usual")):
            return True
        in_a_size = text.has(text.before(words.start, "article"), "inside")  # "got them in a 9"
        counted = ("have" in frame.verb and not in_a_size) or text.words[words.start - 1] == "of"
        if counted or not text.has(words.stop, "cue", "fit", "shoes", "garment", "color", "number"):
            return False  # "medium wash jeans", "I have 10 of these", "pack of 6"
        if lettered or not text.words[words.start].isalnum() or text.has(words.stop, "fit", "inside"):
            return True
        if text.has(text.before(words.start, "modifier"), "article", "fit", "genitive"):
            return True
        if frame.subjects and not frame.about and "be" in frame.verb:
            return False  # "I'm 34" is an age.
        return text.has(before, "cue") or (
            text.has(before, "shoes", "garment") and not text.has(before, "label")
        )
