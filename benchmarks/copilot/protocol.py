"""The shopper and the score of TikTok TechJam 2026's shopping track, written from its description."""

import gzip
import json
import random
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

Row = Mapping[str, Any]

TURNS, TOP = 10, 10
MATERIALS = "cotton|polyester|nylon|leather|wool|spandex|silk|rayon|fabric"
COLORS = "black|white|blue|red|pink|green|brown|gray|grey|purple|yellow|orange"
_TYPES = {
    "budget": r"budget|(?:\$|<=|under)\s*\d",
    "material": MATERIALS,
    "color": "color|black|white|blue|red|pink|green",
    "size": "size|sizing|width|wide|narrow",
    "style": "department|style|fit|sleeve|neck",
    "use_case": "hiking|running|gym|winter|outdoor|work",
}
_ATTRIBUTES = {*_TYPES, "category", "brand", "feature"}
_ROOTS = ("", "clothing", "clothing shoes & jewelry", "clothing, shoes & jewelry")
_MIX = ["buying"] * 8 + ["browsing"] * 8 + ["intent_override"] * 3 + ["boundary"]


class Searcher(Protocol):
    def reset(self, session_id: str, user_profile: Any, /) -> None: ...
    def respond(self, session_id: str, user_message: str, turn: int, top_k: int, /) -> Any: ...


def rows(path: Path) -> list[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def draw(
    products: Mapping[str, Row], count: int, seed: int, avoid: Iterable[Row] = (), *, popular: bool = False
) -> list[Row]:
    """Sessions in the protocol's mix, with targets that have features and that those in `avoid` do not have.

    Targets are drawn evenly or, if `popular`, as often as they are rated. One may be drawn twice.
    """
    taken = {session["ground_truth"]["parent_asin"] for session in avoid}
    free = sorted(key for key in products.keys() - taken if products[key].get("features"))
    weights = [1 + (products[key].get("rating_number") or 0) * popular for key in free]
    return [
        {
            "sample_id": f"drawn_{seed}_{number}",
            "scenario_type": _MIX[number % len(_MIX)],
            "ground_truth": {"parent_asin": target},
            "user_profile": {},
        }
        for number, target in enumerate(random.Random(seed).choices(free, weights, k=count))
    ]


def entries(value: Any, separator: str = " ") -> list[str]:
    if isinstance(value, dict):
        return [f"{key}{separator}{part}" for key, part in value.items() if part not in (None, "", [])]
    return [str(part) for part in (value if isinstance(value, list) else [value]) if part not in (None, "")]


def card(product: Row) -> tuple[list[str], list[str]]:
    """The hard constraints and the soft preferences of a shopper who wants this product."""
    found = entries(product.get("features"), ": ") + entries(product.get("details"), ": ")
    fields = ("title", "features", "details", "description", "categories", "store")
    text = " ".join(entry for name in fields for entry in entries(product.get(name)))
    if material := re.search(rf"\b(?:{MATERIALS})\b", text, re.I):
        found.insert(0, material[0].lower())
    if color := re.search(rf"\b(?:{COLORS})\b", text, re.I):
        found.insert(1, f"color: {color[0].lower()}")
    if product.get("price") not in (None, ""):
        found.append(f"budget around ${product['price']}")
    found = list(dict.fromkeys(filter(None, map(_cleaned, found)))) or [
        _cleaned(product.get("title") or "product")
    ]
    return found[:2], found[2:4] or found[:1]


def _cleaned(entry: str) -> str:
    return " ".join(entry.split()).strip(" -;,.")[:180].rstrip()


def spoken_category(product: Row) -> str:
    pieces = [piece.strip() for entry in entries(product.get("categories")) for piece in entry.split(",")]
    return " ".join([piece for piece in pieces if piece.lower() not in _ROOTS][-2:]) or "clothing item"


def constraint_type(constraint: str) -> str:
    return next(
        (name for name, pattern in _TYPES.items() if re.search(pattern, constraint.lower())), "feature"
    )


class Shopper:
    """Decides what to disclose. The methods from `opening` down only word it."""

    def __init__(self, session: Row, products: Mapping[str, Row]) -> None:
        self.scenario = session["scenario_type"]
        self.target = products[session["ground_truth"]["parent_asin"]]
        self.category = spoken_category(self.target)
        self.hard, self.soft = card(self.target)
        self.override: dict[str, Any] = {}
        if "intent_card" in session and "behavior" in session:
            given = session["intent_card"]
            self.hard, self.soft = given.get("hard_constraints", []), given.get("soft_preferences", [])
            self.override = dict(session["behavior"].get("override") or {})
        elif self.scenario == "intent_override":
            turn = random.Random(f"{session['sample_id']}\0{self.scenario}").choice([3, 4])
            self.override = {"turn": turn, "old_value": self.soft[-1], "new_value": self.hard[0]}
        self.disclosed: set[str] = set()
        self.undecided = self.scenario == "intent_override"
        self._shrugs = self.scenario == "boundary"

    def first(self) -> str:
        if self.scenario == "buying" and self.hard:
            self.disclosed.add(self.hard[0])
            return self.opening_with_need(self.hard[0])
        return self.opening_with_wish(self.override["old_value"]) if self.undecided else self.opening()

    def next(self, attribute: object, turn: int) -> str:
        """The message of this turn, after a question about `attribute`."""
        if self.undecided and turn == self.override["turn"]:
            self.undecided = False
            self.disclosed.add(self.override["new_value"])
            return self.override.get("message") or self.change(self.override["new_value"])
        if not isinstance(attribute, str) or not attribute:
            return self.unasked()
        if self._shrugs:
            self._shrugs = False
            return self.shrug(attribute)
        attribute = attribute if attribute in _ATTRIBUTES else "other"
        fresh = [wish for wish in self.hard + self.soft if wish not in self.disclosed]
        told = [wish for wish in fresh if attribute in ("other", constraint_type(wish))][:2]
        self.disclosed.update(told)
        return self.answer(told) if told else self.no_answer(attribute)

    def opening(self) -> str:
        return f"I'm looking for {self.category}, but I'm still exploring."

    def opening_with_need(self, need: str) -> str:
        return f"I'm looking for {self.category}. A key requirement is: {need}."

    def opening_with_wish(self, wish: str) -> str:
        return f"I'm looking for {self.category}. {wish}"

    def change(self, need: str) -> str:
        return f"Actually, ignore my earlier preference. What I need is: {need}."

    def answer(self, wishes: list[str]) -> str:
        return f"For that, what matters is: {'; '.join(wishes)}."

    def no_answer(self, attribute: str) -> str:
        return f"I don't have an additional preference for {attribute}."

    def shrug(self, attribute: str) -> str:
        return f"I don't have a preference for {attribute}; please use your judgment."

    def unasked(self) -> str:
        return "Those options are not quite right yet. Ask me about one specific attribute."


@dataclass(frozen=True)
class Outcome:
    """A miss has turn 11 and no rank."""

    scenario: str
    turn: int
    rank: int | None
    messages: list[str]

    @property
    def worth(self) -> float:
        """TechnicalScore is the mean of these."""
        return 0.5 + 0.3 / self.rank + 0.02 * (11 - self.turn) if self.rank else 0


@dataclass(frozen=True)
class Score:
    hit_rate: float
    mrr: float
    mttc: float
    technical: float


def play(
    agent: Searcher,
    sessions: Sequence[Row],
    products: Mapping[str, Row],
    shopper: Callable[[Row, Mapping[str, Row]], Shopper] = Shopper,
) -> list[Outcome]:
    """An agent's exception ends the run, where the official evaluator would count an empty turn."""
    outcomes = []
    for number, session in enumerate(sessions):
        person = shopper(session, products)
        agent.reset(str(number), session["user_profile"])
        messages, turn, rank = [person.first()], 1, None
        while turn <= TURNS:
            response = agent.respond(str(number), messages[-1], turn, TOP)
            ids = (
                item["parent_asin"] if isinstance(item, dict) else item
                for item in response["recommendations"]
            )
            shown = [found for found in dict.fromkeys(str(one).strip() for one in ids) if found in products][
                :TOP
            ]
            if not person.undecided and person.target["parent_asin"] in shown:
                rank = shown.index(person.target["parent_asin"]) + 1
                break
            turn += 1
            messages.append(person.next(response.get("ask_attribute"), turn))
        outcomes.append(Outcome(person.scenario, turn, rank, messages[:TURNS]))
    return outcomes


def score(outcomes: Sequence[Outcome]) -> Score:
    hit_rate = round(fmean(outcome.rank is not None for outcome in outcomes), 6)
    mrr = round(fmean(1 / outcome.rank if outcome.rank else 0 for outcome in outcomes), 6)
    mttc = round(fmean(outcome.turn for outcome in outcomes), 6)
    return Score(hit_rate, mrr, mttc, round(0.5 * hit_rate + 0.3 * mrr + 0.2 * (11 - mttc) / 10, 6))
