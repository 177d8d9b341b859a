"""A simulation of returning shoppers who also buy gifts and change phones: how often memory helps or harms.

Each shopper has true values, and each search a true need, drawn from this file alone. The messages go
through the real reader, verifier and merge, and a search sees only what earlier visits left behind.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import click

from copilot.memory.planner import plan
from extractors.extractor import Extractor
from extractors.reader import Unreadable
from language.spelling import normalize
from language.things import thing
from language.vocabulary import BUILT_IN
from ledger.core.history import History
from schemas.events import Message
from schemas.profile import Ledger, LedgerFact, Profile
from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.evaluation.counting import Tally, count_terms
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.terminal import progress

START = datetime(2026, 1, 5, tzinfo=UTC)
BETWEEN_VISITS = timedelta(days=18)
VISITS = 20
GIFTS, UNRELATED = 0.2, 0.3
"""Shares of visits. The rest are for the shopper's own goods that depend on a fact."""
STATES, IMPLIES = 0.2, 0.25
"""Of those, the shares that say the value about oneself, and that only type it. The rest leave it out."""
CHANGES_PHONE, MENTIONS_CHANGE = 0.4, 0.7
"""The share of shoppers with a new phone in the year, and of those who shop for it by name at once."""


@dataclass(frozen=True)
class Kind:
    """Goods that depend on one fact, and how people type that fact: {p} is the product, {v} the value."""

    key: str
    values: tuple[str, ...]
    products: tuple[str, ...]
    implied: tuple[str, ...]
    stated: tuple[str, ...]


PHONE = Kind(
    "owns",
    ("iphone 13", "iphone 16 pro", "pixel 8", "galaxy s24", "oneplus 12"),
    ("phone case", "screen protector", "phone charger", "wallet case", "camera bump guard"),
    ("{v} {p}",),
    ("{p} for my {v}", "I have the {v} and need a {p}"),
)
KINDS = (
    PHONE,
    Kind(
        "shoeSize",
        ("7", "8.5", "10", "11"),
        ("running shoes", "hiking boots", "sandals", "slippers", "galoshes"),
        ("{p} size {v}",),
        ("{p}, I wear a size {v}",),
    ),
    Kind(
        "clothingSize",
        ("small", "medium", "xl"),
        ("hoodie", "rain jacket", "flannel shirt", "wool sweater", "poncho"),
        ("{p} size {v}",),
        ("{p}, I'm a size {v}",),
    ),
    Kind(
        "skinType",
        ("oily", "dry", "sensitive"),
        ("moisturizer", "face wash", "sunscreen", "essence"),
        ("{p} for {v} skin",),
        ("{p} for my {v} skin",),
    ),
    Kind(
        "diet",
        ("vegan", "keto", "gluten free"),
        ("snacks", "protein bars", "cookies", "trail mix"),
        ("{v} {p}",),
        ("I'm {v}, looking for {p}",),
    ),
)
PEOPLE = ("my wife", "my dad", "my niece", "mom", "a coworker", "Tobiah", "my 12 year old")
GIFT_VISITS = (
    ("{p} for {who}",),
    ("{typed} for {who}",),
    ("gift ideas for {who}", "{p}"),
    ("something for {who}", "{typed}"),
    ("birthday present", "{p}"),
)
UNMARKED_GIFT_VISITS = (("{p}",), ("{typed}",))
OTHER_GOODS = (
    *("desk lamp", "garden hose", "yoga mat", "cast iron pan", "aa batteries", "queen sheets", "board games"),
    *("shoe rack", "boot dryer", "pillow case", "dog sweater", "dog snacks", "cookie cutters", "violin case"),
    *("jacket hangers", "vegan leather bag", "size 5 soccer ball", "dry erase markers", "iphone 17"),
)
REFINEMENTS = ("something cheaper", "under $30")


@dataclass(frozen=True)
class Search:
    """`key` is None where no fact bears on the product. `typed`: the conversation holds the value."""

    text: str
    situation: str
    key: str | None = None
    value: str | None = None
    typed: bool = False


def visits(rng: random.Random, unmarked: float) -> Iterator[list[Search]]:
    """One shopper's year. `unmarked` is the share of gifts of which nothing in the words tells."""
    own = {kind: rng.choice(kind.values) for kind in KINDS}
    people = {who: {kind: rng.choice(kind.values) for kind in KINDS} for who in rng.sample(PEOPLE, 2)}
    change = rng.randrange(3, VISITS) if rng.random() < CHANGES_PHONE else VISITS
    for number in range(VISITS):
        kind, luck, telling = rng.choice((PHONE, *KINDS)), rng.random(), rng.random()
        if number == change:
            own[PHONE] = rng.choice([phone for phone in PHONE.values if phone != own[PHONE]])
            if rng.random() < MENTIONS_CHANGE:
                kind, luck, telling = PHONE, 1, rng.uniform(0, STATES + IMPLIES)
        product = rng.choice(kind.products)
        if luck < UNRELATED:
            yield [Search(rng.choice(OTHER_GOODS), "other goods")]
            continue
        who, value = "", own[kind]
        if luck < UNRELATED + GIFTS:
            who = rng.choice(list(people))
            value, silent = people[who][kind], rng.random() < unmarked
            situation = "a gift, with no sign of it" if silent else "a gift"
            forms = rng.choice(UNMARKED_GIFT_VISITS if silent else GIFT_VISITS)
        else:
            situation = "after a change of phone" if kind is PHONE and number >= change else "own goods"
            forms = (
                rng.choice(kind.stated)
                if telling < STATES
                else "{typed}"
                if telling < STATES + IMPLIES
                else "{p}",
            )
        typed = rng.choice(kind.implied).format(p=product, v=value)
        texts = [form.format(p=product, v=value, who=who, typed=typed) for form in forms]
        if rng.random() < 0.1:
            texts.append(rng.choice(REFINEMENTS))
        said = any("{v}" in form or "{typed}" in form for form in forms)
        yield [Search(text, situation, kind.key, value, said) for text in texts]


def judge(search: Search, hints: Sequence[tuple[str, str]]) -> str | None:
    """Any hint that is untrue of the product's user, or that does not bear on the product, is harm."""
    if any(
        key != search.key or not set(value.split()) <= set(str(search.value).split()) for key, value in hints
    ):
        return "harmed"
    # "iphone" for an iPhone 13 is not wrong, and no help either.
    return "helped" if not search.typed and (search.key, search.value) in hints else None


def counted_profile(tally: Tally, now: datetime) -> Profile:
    """The commonest term of each key, and of each kind of device, taken to be the shopper's."""
    best: dict[tuple[str, object], LedgerFact] = {}
    for key in {kind.key for kind in KINDS}:
        for term, sessions in tally.get(key, Counter()).most_common():
            normalized = normalize(key, term)
            fact = {"id": term, "key": key, "value": term, "normalized": normalized, "sessions": sessions}
            dates = {"stated": False, "lastSeenAt": now, "expiresAt": now + BETWEEN_VISITS}
            found = thing(BUILT_IN, normalized) if key == "owns" else None
            best.setdefault((key, found and found.kind), LedgerFact.model_validate(fact | dates))
    return Profile(shopper_id="counted", ledger=Ledger(facts=list(best.values())))


@dataclass
class Shopper:
    history: History
    year: Iterator[list[Search]]
    sessions: list[list[str]] = field(default_factory=list)

    def visit(self, recorder: RecordingReader, now: datetime) -> Iterator[tuple[str, Search, str | None]]:
        """How each way of remembering fares on each search of the next visit."""
        counted = counted_profile(count_terms(self.sessions, map(recorder.reading_of, self.sessions)), now)
        profiles = {"No memory": None, "Counting every term, with the planner": counted}
        profiles["The ledger, with the planner"] = self.history.profile(now)
        earlier: list[str] = []
        for search in next(self.year):
            # Counting on its own is even told which fact the product needs.
            gaps = [
                (f.key, f.value) for f in counted.ledger.facts if f.key == search.key and not search.typed
            ]
            yield "Counting every term", search, judge(search, gaps[:1])
            for name, profile in profiles.items():
                hints = plan(profile, search.text, earlier, now=now).hints
                yield name, search, judge(search, [(hint.key, hint.value) for hint in hints])
            at, session = now + timedelta(seconds=30 * len(earlier)), str(len(self.sessions))
            self.history.add(Message(shopper_id="shopper", session_id=session, text=search.text, at=at), at)
            earlier.append(search.text)
        self.sessions.append(earlier)


def read_visits(shoppers: list[Shopper], extractor: Extractor, now: datetime) -> None:
    work = [(shopper.history, segment) for shopper in shoppers for segment in shopper.history.unread(now)]
    for (history, segment), reading in zip(work, extractor.extract([s.texts for _, s in work]), strict=True):
        history.record({segment.id: None if isinstance(reading, Unreadable) else reading}, now)


@click.command(help=__doc__)
@click.option("--shoppers", "count", type=click.IntRange(1), default=100, show_default=True)
@click.option(
    "--unmarked",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    help="The share of gifts of which nothing in the words tells.",
)
@click.option("--seed", default=0, show_default=True)
@options(model=ModelSettings)
def main(count: int, unmarked: float, seed: int, model: ModelSettings) -> None:
    shoppers = [
        Shopper(History("shopper"), visits(random.Random(f"{seed}:{n}"), unmarked)) for n in range(count)
    ]
    results: dict[str, Counter[str | None]] = defaultdict(Counter)
    harms: dict[str, Counter[str]] = defaultdict(Counter)
    with closing(RecordingReader(model.open())) as recorder, progress("Visits", VISITS) as report:
        extractor = Extractor(recorder)
        for number in range(VISITS):
            now = START + number * BETWEEN_VISITS
            for name, search, result in (row for shopper in shoppers for row in shopper.visit(recorder, now)):
                results[name][result] += 1
                if result == "harmed":
                    harms[name][search.situation] += 1
            read_visits(shoppers, extractor, now + timedelta(hours=1))
            report(number + 1)
        searches = results["No memory"].total()
        print(f"{count:,} simulated shoppers, {searches:,} searches; {len(recorder.readings):,} different")
        print(f"visits read by {recorder.name}.\n")
    print("| Memory | Searches helped | Searches harmed | Where it harmed |\n|---|---|---|---|")
    for name in sorted(results, key=lambda name: name != "No memory"):
        helped, harmed = (results[name][result] / searches for result in ("helped", "harmed"))
        where = "; ".join(f"{situation}: {times}" for situation, times in harms[name].most_common())
        print(f"| {name} | {helped:.1%} | {harmed:.2%} | {where or '-'} |")


if __name__ == "__main__":
    main()
