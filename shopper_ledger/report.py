"""What a shop would get from its logs: how many shoppers have facts, and what the verifier dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import get_args

from rich.console import RenderableType

from language.spelling import normalize
from language.vocabulary import BUILT_IN
from ledger.core.history import History
from schemas.base import Shape
from schemas.verified import Rule
from shopper_ledger.terminal import count, table

_KINDS = {
    "fact": "an active fact of their own",
    "candidate": "a candidate",
    "person": "someone they buy for",
    "brand": "a lasting brand",
    "prompt": "a prompt in quarantine",
    "unplaced": "a value that the vocabulary cannot place",
}
_COMMONEST = 25


class Unplaced(Shape):
    key: str
    value: str
    shoppers: int


class Report(Shape):
    """`shoppers_with` and `by_key` count shoppers; `dropped` and `weakened` count values, by rule."""

    shoppers: int
    sessions: int
    messages: int
    shoppers_with: dict[str, int]
    by_key: dict[str, int]
    dropped: dict[str, int]
    weakened: dict[str, int]
    unplaced: list[Unplaced]
    """The commonest. These are shoppers' own words, and some may be sensitive."""


def summarize(histories: Iterable[History], now: datetime) -> Report:
    """Shoppers who are erased or paused have no ledger to speak of, and are left out."""
    totals: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    keys: Counter[str] = Counter()
    drops: Counter[tuple[str, bool]] = Counter()
    unplaced: Counter[tuple[str, str]] = Counter()
    for history in histories:
        explanation = history.explain(now)
        if explanation.paused or not explanation.messages:
            continue
        sessions, messages = history.counts()
        totals.update(shoppers=1, sessions=sessions, messages=messages)
        own = [entry for entry in explanation.entries if entry.person is None or entry.status == "person"]
        kinds.update({entry.status for entry in own})
        kinds["prompt"] += bool(explanation.prompts)
        kinds["unplaced"] += bool(explanation.unplaced)
        unplaced.update(
            sorted({(each.key, normalize(each.key, each.value)) for each in explanation.unplaced})
        )
        keys.update({entry.key for entry in explanation.entries if entry.status in ("fact", "brand")})
        drops.update((drop.rule, drop.weakened) for message in explanation.messages for drop in message.drops)
    return Report(
        shoppers=totals["shoppers"],
        sessions=totals["sessions"],
        messages=totals["messages"],
        shoppers_with={kind: kinds[kind] for kind in _KINDS},
        by_key={key: keys[key] for key in (*BUILT_IN.keys, *keys)},
        dropped={rule: drops[rule, False] for rule in get_args(Rule)},
        weakened={rule: drops[rule, True] for rule in get_args(Rule)},
        unplaced=[
            Unplaced(key=key, value=value, shoppers=n) for (key, value), n in unplaced.most_common(_COMMONEST)
        ],
    )


def report_view(report: Report) -> Iterator[RenderableType]:
    def share(label: str, shoppers: int) -> tuple[str, str, str]:
        return label, f"{shoppers:,}", f"{shoppers / (report.shoppers or 1):.1%}"

    totals = {"shopper": report.shoppers, "session": report.sessions, "message": report.messages}
    yield ", ".join(count(number, noun) for noun, number in totals.items()) + "."
    kinds = [share(_KINDS[kind], shoppers) for kind, shoppers in report.shoppers_with.items()]
    yield table("Shoppers", ("With", "Shoppers", "Share"), kinds)
    keys = [share(*pair) for pair in Counter(report.by_key).most_common()]
    yield table("Active facts, their own or a person's", ("Key", "Shoppers", "Share"), keys)
    rules = [(rule, f"{dropped:,}", f"{report.weakened[rule]:,}") for rule, dropped in report.dropped.items()]
    yield table("The verifier", ("Rule", "Dropped", "Weakened"), rules)
    if report.unplaced:
        rows = [(each.key, each.value, f"{each.shoppers:,}") for each in report.unplaced]
        yield table("Unplaced: add the harmless ones to --vocabulary", ("Key", "Value", "Shoppers"), rows)
