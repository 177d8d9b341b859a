"""Rule `typed` for sizes: the right shape, and the size of the right kind of thing."""

import re
from bisect import bisect_left

from extractors.verifier.clauses import Parse
from schemas.reading import FactKey

_SHOE = re.compile(r"(?:(?:us|uk|eu) )?(\d\d?)(?:[.,]5| ?1.2)?(?: (?:[2-6] )?(?:[bdmnwy]|e+|c|wide|narrow))?")
_NUMBERED = re.compile(r"(?:(?:us|uk|eu|w) )?(\d\d?)(?: [wtrslp])?(?: (?:[xl/] )?\d\d(?: l)?)?")
_LETTERED = re.compile(r"[1-6] x(?: ?l)?|x+ ?(?:lt|[ls])")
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
        value = " ".join(text.words[words.start : words.stop])
        lettered = bool(_LETTERED.fullmatch(value)) or all(text.has(at, "letter_size") for at in words)
        numbered = (_SHOE if key == "shoeSize" else _NUMBERED).fullmatch(value)
        spelled = len(words) == 1 and text.has(words.start, "number") and value.isalpha()
        if not (
            spelled
            or (numbered and int(numbered[1]) <= (50 if key == "shoeSize" else 60))
            or (lettered and key == "clothingSize")
        ):
            return "it is not shaped like this kind of size"
        measures = text.has(words.stop, "unit", "period", "age", "quote") and not text.has(
            words.stop, "shoes"
        )
        if (
            (measures and not (stated and text.has(words.stop + 1, "size")))
            or text.has(words.start - 1, "price")
            or text.words[words.start - 1] in ("$", "€", "£")
        ):
            return "it measures something else"
        wanted = "shoes" if key == "shoeSize" else "garment"
        goods = self._nearest_goods(words, stated, lettered)
        if (goods is None and not stated) or (goods is not None and not text.has(goods, wanted)):
            return f"it is not the size of {'shoes' if key == 'shoeSize' else 'clothes'}"
        return None if self._is_marked(words, stated, lettered) else "nothing marks it as a size"

    def _nearest_goods(self, words: range, stated: bool, lettered: bool) -> int | None:
        text, frames = self.text, self.parse.frames
        place = bisect_left(self._goods, words.start)
        ranked = []
        for at in self._goods[max(place - 3, 0) : place + 3]:
            apart = frames[at].clause != frames[words.start].clause
            # "I wear a medium" holds whatever mat or boots were searched for before it.
            if (
                stated
                and apart
                and (
                    not text.has(at, "shoes", "garment", "trinket")
                    or (lettered and not text.has(at, "garment", "trinket"))
                )
            ):
                continue
            elsewhere = text.message[at] != text.message[words.start]
            attached = (
                at >= words.stop and text.after(words.stop, "inside", "fit", "genitive", "modifier") + 1 >= at
            )
            ranked.append(
                (
                    elsewhere,
                    apart,
                    text.has(at, "label"),
                    not attached,
                    at > words.start,
                    abs(at - words.start),
                    at,
                )
            )
        return min(ranked)[-1] if ranked else None

    def _is_marked(self, words: range, stated: bool, lettered: bool) -> bool:
        text, frame = self.text, self.parse.frames[words.start]
        before = text.before(words.start, "fit", "genitive", "comma", "be", "article", "adverb", "audience")
        if text.has(before, "size") or text.has(words.stop, "size") or "size" in frame.about:
            return True
        closed = text.has(words.stop, "cue", "fit", "shoes", "garment", "color")
        if lettered:
            return (
                closed or len(words) > 1 or text.words[words.start].startswith("x")
            )  # not "medium wash jeans"
        if stated:
            # "I'm 34" is an age, and "I have 2 dogs" a count.
            return "wear" in frame.verb or (
                "have" not in frame.verb
                and closed
                and (
                    text.has(text.before(words.start, "fit", "genitive"), "article")
                    or text.has(words.stop, "inside", "fit")
                    or not text.words[words.start].isdigit()
                )
            )
        beside = text.has(before, "shoes", "garment") and not text.has(before, "label")
        return len(words) > 1 or (
            closed
            and (
                beside
                or text.has(before, "cue")
                or text.has(words.start - 1, "fit", "genitive")
                or text.has(words.stop, "fit")
                or not text.words[words.start].isalnum()
            )
        )
