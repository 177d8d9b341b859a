"""Reads what a shopper will pay, in the catalog's own currency."""

import math
import re
from dataclasses import dataclass

from text_to_num import alpha2digit

from language.negation import ends_negated

_SIGN = r"(?:[$€£₹]|\b(?:rs|inr|usd)\b\.?)"
_UNIT = r"(?:[$€£₹]|(?:dollars?|bucks|euros?|pounds|quid|rupees?|rs|inr|usd)\b)"
_NUMBER = r"\d{1,9}(?:\.\d+)?(?:k\b)?(?!\d|\.\d)"
_BELOW = (
    r"under|below|less than|cheaper than|up to|at most|max(?:imum)?|within"
    r"|(?:no|not|nothing) (?:more than|over|above)"
)
_ABOVE = (
    r"over|above|more than|at least|min(?:imum)?|(?:no|not|nothing) (?:less than|under|below|cheaper than)"
)
_NEAR = r"around|about|roughly|approx(?:imately)?|near|close to"
_TOPIC = r"budget|price[ds]?|costs?|costing|spend|spending|pay|paying|afford"
_BUDGET = re.compile(
    rf"(?:(?P<topic>\b(?:{_TOPIC})\b)[a-z: ]{{0,20}}?)?"
    rf"(?:(?P<below>\b(?:{_BELOW})|<=?)|(?P<above>\b(?:{_ABOVE})|>=?)"
    rf"|(?P<near>\b(?:{_NEAR})|~)|(?P<between>\bbetween))?"
    rf" ?(?P<sign>{_SIGN})? ?(?<![a-z\d.])(?P<first>{_NUMBER})"
    rf"(?: ?(?:-|–|to|and) ?{_SIGN}? ?(?P<second>{_NUMBER}))? ?(?P<unit>{_UNIT})?"
    r"(?: ?(?P<limit>or less|or under|max\b|tops\b)| ?(?P<ish>or so|-?ish))?"
)
# "under 2 kg" and "about 30 inches" are no prices: a bare number must end its clause.
_ENDS = re.compile(r" ?(?:$|[,;.!?]|(?:and|but|please|if|for|with|would|is)\b)")
_A_ROUND_NUMBER = re.compile(r"\ba(?= (?:hundred|thousand)\b)")
# The "and" of a range must not join two numbers: "between five hundred and one thousand".
_BETWEEN = re.compile(r"\b(between (?:[a-z-]+ ){0,3}(?:hundred|thousand)(?: and [a-z-]+(?= and ))?) and ")


@dataclass(frozen=True)
class Budget:
    """A range filters. A price to be `near` only ranks."""

    low: float = 0
    high: float = math.inf
    near: float | None = None

    def __str__(self) -> str:
        if self.near is not None:
            return f"around {self.near:,.10g}"
        if self.low and self.high < math.inf:
            return f"{self.low:,.10g} to {self.high:,.10g}"
        return f"from {self.low:,.10g}" if self.low else f"up to {self.high:,.10g}"


def take_budget(folded: str, *, asked: bool) -> tuple[Budget | None, str]:
    """The last budget in a message, and the message with "$" for each. If `asked`, a bare number is one."""
    text = _A_ROUND_NUMBER.sub("one", re.sub(r"[^\S\n]+", " ", folded))
    text = alpha2digit(_BETWEEN.sub(r"\1 to ", text), "en")
    budget, rest, start = None, [], 0
    for found in _BUDGET.finditer(text):
        bounded = any(found[name] for name in ("topic", "below", "above", "near", "between", "limit"))
        ends = _ENDS.match(text, len(found[0].rstrip()) + found.start())
        alone = asked and not text[: found.start()].strip()
        # "1.5 pounds" on its own is a weight.
        money = found["unit"] and (found["unit"] != "pounds" or bounded or alone)
        if found["sign"] or money or (ends and (bounded or alone)):
            clause = re.split(r"[^a-z ]", text[start : found.start("first")][-60:].rstrip("$€£₹ "))[-1]
            budget = _both(budget, _budget(found, refused=ends_negated(clause.split())))
            rest.append(text[start : found.start()])
            start = found.end()
    return budget, " $ ".join([*rest, text[start:]])


def _both(earlier: Budget | None, later: Budget) -> Budget:
    """The two bounds of "under 50 but over 30". Any other later budget corrects the earlier."""
    both = Budget(max(earlier.low, later.low), min(earlier.high, later.high)) if earlier else later
    return (
        both
        if earlier and bool(earlier.low) != bool(later.low) and 0 < both.low < both.high < math.inf
        else later
    )


def _budget(found: re.Match[str], *, refused: bool) -> Budget:
    first = _amount(found["first"])
    if found["second"]:
        low, high = sorted((first, _amount(found["second"])))
        return Budget(low, high)
    if found["above"]:
        # "I don't want to pay more than 40"
        return Budget(high=first) if refused and not found["above"].startswith("no") else Budget(low=first)
    if found["below"] or found["limit"]:
        return Budget(high=first)
    if not first or (found["topic"] in ("budget", "afford") and not (found["near"] or found["ish"])):
        return Budget(high=first)
    return Budget(near=first)


def _amount(text: str) -> float:
    return float(text[:-1]) * 1000 if text.endswith("k") else float(text)
