"""A row of a table or an item of a feed, and the kinds of value that it holds."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from shopper_ledger.feeds.paths import folded

_Meaning = TypeVar("_Meaning")

_SIGN = r"[A-Za-z]{3}|[A-Z]{0,2}[$€£₹¥]"
_PRICE = re.compile(rf"({_SIGN})?\s*(\d[\d.,'’\s]{{0,20}}?)\s*({_SIGN})?")
_POINT = re.compile(r"(\d+|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.(\d+))?")
_COMMA = re.compile(r"(\d+|\d{1,3}(?:\.\d{3})+),(\d\d?)")
_THOUSANDS_OR_NOT = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_CATEGORY_ID = re.compile(r"\d+|gid://.*|[a-z]{2}(-\d+)*|Uncategorized")


class BadRow(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class Row(NamedTuple):
    line: int
    cells: dict[str, list[str]]
    """By folded name, as a name may repeat. None is blank."""

    def all(self, *names: str) -> list[str]:
        """The values of the first of these names that has any."""
        return next((self.cells[name] for name in map(folded, names) if name in self.cells), [])

    def get(self, *names: str) -> str:
        return next(iter(self.all(*names)), "")

    def refusal(self, names: tuple[str, ...], advice: str) -> BadRow:
        name = next(name for name in names if self.get(name))
        return BadRow(self.line, f"{name} is {self.get(name)[:60]!r}. {advice}")

    def choice(self, meanings: Mapping[str, _Meaning], *names: str) -> _Meaning:
        """The meaning of "" is that of a blank."""
        given = folded(self.get(*names))
        for word, meaning in meanings.items():
            if folded(word) == given:
                return meaning
        raise self.refusal(names, f"It must be one of: {', '.join(filter(None, meanings))}.")

    def price(self, *names: str) -> tuple[float | None, str]:
        """The amount, and the currency's code if it has one. Shops write 0 for a price that is not set."""
        if not (text := self.get(*names)):
            return None, ""
        parts = _PRICE.fullmatch(text)
        digits = re.sub(r"['’\s]", "", parts[2]) if parts else ""
        amount = _POINT.fullmatch(digits) or _COMMA.fullmatch(digits)
        if not parts or not amount:
            raise self.refusal(names, "Write a price as 1299.50, with or without a currency such as USD.")
        currency = next((sign.upper() for sign in (parts[3], parts[1]) if sign and sign.isalpha()), "")
        if (parts[1] or parts[3]) and currency not in _THREE_DECIMALS and _THOUSANDS_OR_NOT.fullmatch(digits):
            raise self.refusal(names, "That point may mark thousands or decimals. Write two decimals.")
        return float(f"{re.sub('[.,]', '', amount[1])}.{amount[2] or 0}") or None, currency

    def categories(self, *names: str) -> list[str]:
        """The paths under these names, end to end. A taxonomy's id has no words to search."""
        paths = [path for path in map(self.get, names) if not _CATEGORY_ID.fullmatch(path)]
        return [step.strip() for path in paths for step in path.replace("&gt;", ">").split(">")]
