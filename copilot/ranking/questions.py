"""Chooses the one question whose answer is expected to rule out most of the likely candidates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from copilot.dialogue.conversation import Conversation
from copilot.index.catalog import Catalog, Rows
from copilot.index.stems import ATTRIBUTE_OF, VALUES, terms_of
from copilot.ranking.order import Ranking
from copilot.reply import Question
from copilot.tuning import Tuning

_CONSIDERED = 60
_WORTH_ASKING = 0.05
# How it is asked, and how likely a shopper has an answer, next to colour.
_NARROW = {
    "category": ("What kind of product", 1.5),
    "color": ("Which colour", 1.0),
    "material": ("Which material", 0.9),
    "size": ("Which size", 0.7),
    "style": ("Which style", 0.8),
    "use_case": ("What is it for", 0.6),
    "budget": ("What is your budget", 0.5),
    "brand": ("Any brand in mind", 0.4),
}
_OPEN = {"other": "What else matters to you", "feature": "Is there a feature that it should have"}
_TOPICS = {"category": "the kind", "color": "colour", "use_case": "what it is for"}


def choose(
    ranking: Ranking, state: Conversation, catalog: Catalog, tuning: Tuning, remembered: Collection[str] = ()
) -> Question | None:
    """`remembered` are attributes that the ledger has already answered."""
    rows = ranking.rows[:_CONSIDERED]
    if not len(rows):
        return None
    # A product far behind the best is unlikely to be the one, so splitting it off is worth little.
    chances = np.exp((ranking.scores[:_CONSIDERED] - ranking.scores[0]) / 8)
    chances /= chances.sum()
    senses = (sense for wish in state.wishes for sense in wish.clause.senses(catalog))
    said = {found for sense in senses if sense.kind != "kindred" for found in sense.listed}
    known = {ATTRIBUTE_OF.get(found) for found in said | state.wishes.terms}
    known |= {*remembered, *state.asked, *_otherwise_known(state, ranking, catalog)}

    splits, options = {}, {}
    for attribute, (_, answered) in _NARROW.items():
        if attribute not in known:
            shares: defaultdict[str, float] = defaultdict(float)
            for answer, chance in zip(_answers(attribute, ranking, catalog), chances.tolist(), strict=True):
                shares[answer] += chance
            shares.pop("", None)
            answered *= tuning.narrow_question * (1.05 if attribute in state.interests else 1)
            splits[attribute] = answered * sum(share * (1 - share) for share in shares.values())
            options[attribute] = sorted(shares, key=shares.__getitem__, reverse=True)[:4]
    narrow = [
        name for name in sorted(splits, key=splits.__getitem__, reverse=True) if splits[name] > _WORTH_ASKING
    ]

    # An open question can be answered with anything that a listing says, so it tells all but twins apart.
    apart = max(float(1 - chances @ chances), 0.1)
    shrugs = state.unanswered["other"]
    again = state.simulated and shrugs < 2 and not (shrugs and state.question == "other")
    if again or "other" not in state.asked:
        splits["other"] = tuning.open_question * 0.9**shrugs * apart * (1.2 if state.wishes else 1)
    if "feature" not in state.asked:
        splits["feature"] = tuning.feature_question * _distinctness(rows, catalog) * apart

    best = max(splits, key=splits.__getitem__, default=None)
    if best is None or splits[best] <= _WORTH_ASKING:
        return None
    if best in _OPEN:
        topics = " or ".join(_TOPICS.get(name, name) for name in narrow[:2]) if best == "other" else ""
        text = f"{_OPEN[best]}{f', such as {topics}' if topics else ''}?"
        return Question(attribute=best, text=text, options=options[narrow[0]] if topics else [])
    return Question(
        attribute=best, text=f"{_NARROW[best][0]}: {', '.join(options[best])}?", options=options[best]
    )


def _distinctness(rows: Rows, catalog: Catalog) -> float:
    """The chance that a line of one candidate's listing is not in another's."""
    lines = Counter(line for row in rows.tolist() for line in set(catalog.text(row).split("|")) if line)
    return 1 - sum(count * count for count in lines.values()) / (len(rows) * max(lines.total(), 1))


def _otherwise_known(state: Conversation, ranking: Ranking, catalog: Catalog) -> Iterator[str]:
    said = state.wishes.terms
    if state.head or state.wishes:
        yield "category"
    if state.budget:
        yield "budget"
    if "size" in said:
        yield "size"
    brand = terms_of(catalog.brands[ranking.rows[0]])
    if brand and said.issuperset(brand):
        yield "brand"


def _answers(attribute: str, ranking: Ranking, catalog: Catalog) -> list[str]:
    """What a shopper who wanted each candidate would answer; empty where its listing does not say."""
    rows = ranking.rows[:_CONSIDERED]
    if attribute in ("category", "brand"):
        return [(catalog.kinds if attribute == "category" else catalog.brands)[row] for row in rows.tolist()]
    if attribute == "budget":
        prices = catalog.prices[rows]
        if np.isnan(prices).all():
            return [""] * len(rows)
        middle = float(f"{np.nanmedian(prices):.2g}")
        return [
            "" if np.isnan(price) else f"{'under' if price <= middle else 'over'} {middle:,.10g}"
            for price in prices
        ]
    values = [*VALUES[attribute], ""]
    return [values[number] for number in catalog.values[attribute][rows].tolist()]
