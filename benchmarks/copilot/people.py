"""Shoppers who use their own words, shorten them, mistype them and really change their mind."""

import random
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks.copilot.protocol import Row, Shopper, card, entries

_WORDINGS = Path(__file__).with_name("wordings")
DEVELOPMENT = _WORDINGS / "development.toml"
HELD_OUT = sorted(_WORDINGS.glob("held-out-*.toml"))
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_TYPO, _OTHER_WORD, _LEFT_OUT = 0.1, 0.5, 0.15
_VAGUE, _STRAY = 0.7, 0.3
_LACKED = re.compile(r"\b(?:no|non|without)[ -]([a-z]+)", re.IGNORECASE)


class Person(Shopper):
    """Discloses what the protocol's shopper does. The wish that it withdraws is untrue of its target."""

    def __init__(self, wordings: Sequence[Row], session: Row, products: Mapping[str, Row]) -> None:
        super().__init__(session, products)
        self._products = products
        self._random = random.Random(session["sample_id"])
        self._wording = self._random.choice(wordings)
        if self.undecided:
            self.override = {
                **self.override,
                "old_value": self._untrue_wish() or self.override["old_value"],
                "message": None,
            }
        pieces = self.category.split()
        if (
            len(pieces) == 2
            and pieces[0] in ("Women", "Men", "Boys", "Girls")
            and self._random.random() < 0.4
        ):
            self.category = f"{pieces[1]} for {pieces[0]}"
        self._old = self._reworded(self.override.get("old_value", ""))

    def opening(self) -> str:
        return self._say("opening")

    def opening_with_need(self, need: str) -> str:
        return self._say("opening_with_wish", wish=self._reworded(need))

    def opening_with_wish(self, wish: str) -> str:
        return self._say("opening_with_wish", wish=self._old)

    def change(self, need: str) -> str:
        return self._say("change", old=self._old, wish=self._reworded(need))

    def answer(self, wishes: list[str]) -> str:
        return self._say(
            "answer", wish=self._random.choice(self._wording["joins"]).join(map(self._reworded, wishes))
        )

    def no_answer(self, attribute: str) -> str:
        return self._say("no_answer", attribute=attribute.replace("_", " "))

    def shrug(self, attribute: str) -> str:
        return self.no_answer(attribute)

    def unasked(self) -> str:
        return self._say("unasked")

    def _untrue_wish(self) -> str | None:
        """A wish that fits another product of the category, where there is one."""
        products = list(self._products.values())
        peers = [row for row in products if row.get("categories") == self.target.get("categories")]
        listing = str(self.target).lower()
        for pool in (peers, products):
            for other in self._random.sample(pool, min(len(pool), 20)):
                hard, soft = card(other)
                wish = self._random.choice(hard + soft)
                if wish.lower().removeprefix("color: ") not in listing and not wish.startswith("budget"):
                    return wish
        return None

    def _say(self, situation: str, **parts: str) -> str:
        category = " ".join(map(self._other_word, self.category.lower().split()))
        text = self._random.choice(self._wording[situation]).format(category=category, **parts)
        return re.sub(r"[a-z]{4,}", lambda word: self._mistyped(word[0]), text)

    def _reworded(self, wish: str) -> str:
        if price := re.fullmatch(r"budget around \$([\d.]+)", wish):
            return f"about ${float(f'{float(price[1]):.2g}'):g}"
        words = re.sub(r"^[\w ]{1,20}: |^(?:and |has )+(?:an? )?", "", wish.lower()).split()
        words = words[: self._random.randint(4, 8)]
        if len(words) > 2:
            words = [word for word in words if self._random.random() > _LEFT_OUT] or words
        if len(words) > 1 and self._random.random() < 0.2:
            words = [words[-1], *words[:-1]]
        return " ".join(map(self._other_word, words))

    def _other_word(self, word: str) -> str:
        others = self._wording["other_words"].get(word)
        return str(self._random.choice(others)) if others and self._random.random() < _OTHER_WORD else word

    def _mistyped(self, word: str) -> str:
        if self._random.random() > _TYPO:
            return word
        at = self._random.randrange(1, len(word) - 1)
        key = _KEYBOARD.index(word[at])
        neighbour = self._random.choice(
            (_KEYBOARD[max(key - 1, 0) : key] + _KEYBOARD[key + 1 : key + 2]).strip()
        )
        slips = (word[at + 1], word[at + 1] + word[at], word[at] * 2 + word[at + 1], neighbour + word[at + 1])
        return word[:at] + self._random.choice(slips) + word[at + 2 :]


class Difficult(Person):
    """Refuses something, mostly shrugs at open questions, and at times has a wish from another product."""

    def first(self) -> str:
        opening = super().first()
        # What the target says that it lacks, or else what one of its peers has.
        lacked = _LACKED.findall(" | ".join([self.target["title"], *entries(self.target.get("features"))]))
        refused = self._random.choice(lacked).lower() if lacked else self._untrue_wish()
        if not refused:
            return opening
        return f"{opening.rstrip('.')}. {self._say('refusal', wish=self._reworded(refused))}"

    def next(self, attribute: object, turn: int) -> str:
        if attribute in ("other", "feature") and not self.undecided and self._random.random() < _VAGUE:
            return self.no_answer(str(attribute))
        return super().next(attribute, turn)

    def answer(self, wishes: list[str]) -> str:
        if self._random.random() < _STRAY:
            hard, _ = card(self._random.choice(list(self._products.values())))
            wishes = [*wishes, hard[0]]
        return super().answer(wishes)


def wording(path: Path) -> Row:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


SHOPPERS: dict[str, Callable[[Row, Mapping[str, Row]], Shopper]] = {
    "protocol": Shopper,
    "informal": partial(Person, [wording(DEVELOPMENT)]),
    "difficult": partial(Difficult, [wording(DEVELOPMENT)]),
    "held-out": partial(Person, [wording(path) for path in HELD_OUT]),
}
