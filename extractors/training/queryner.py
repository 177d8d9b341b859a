"""Real queries from QueryNER's train split (Palen-Michel et al., 2024), as lessons in intents."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random

from pydantic import BaseModel

from extractors.prompted.form import plain, render
from extractors.training.examples import Example
from extractors.training.templates import expand, load_slots
from language.sensitive import is_sensitive
from schemas.reading import Fact, Intent, Reading

_CUE_SLOTS = ("relation", "pet", "diet", "condition", "medicine", "medicaldevice")
_CHILD = re.compile(r"\b(?:toddler|kid|baby|boy|girl|teen|youth|infant|newborn|child|children)(?:'?s)?\b")
_ACCESSORY = re.compile(r"\b(?:case|cover|charger|protector|band|strap|cable|battery|controller|mount)s?$")


class Query(BaseModel):
    """A row of the data set: one BIO label a token."""

    split: str
    tokens: list[str]
    labels: list[str]

    def spans(self, *kinds: str) -> list[str]:
        """The labelled spans of these kinds, in typed order."""
        spans: list[tuple[str, str]] = []
        for token, label in zip(self.tokens, self.labels, strict=False):
            if label.startswith("I-") and spans:
                spans[-1] = (spans[-1][0], f"{spans[-1][1]} {token}")
            else:
                spans.append((label[2:], token))
        return list(dict.fromkeys(plain(words) for kind, words in spans if kind in kinds))


def usable(queries: Iterable[Query]) -> Iterator[Query]:
    """The train split, without the queries whose full reading its labels do not give."""
    for query in queries:
        text = plain(" ".join(query.tokens))
        cued = _pattern(*_CUE_SLOTS, "cue").search(text) or is_sensitive(text)
        sized = query.spans("UoM") and _pattern("shoes", "garment").search(text)
        # "ps4 headset" implies a console and "fitbit tracker" nothing, and the labels are the same.
        unclear = query.spans("product_name", "product_number", "time") and query.spans("core_product_type")
        if query.split == "train" and not (cued or sized or (unclear and not _device(query))):
            yield query


def example(query: Query) -> Example | None:
    """None where the query names no product."""
    names = ("core_product_type", "product_name", "content", "creator")
    product = next((spans[0] for kind in names if (spans := query.spans(kind))), None)
    if product is None:
        return None
    audience = " ".join(query.spans("department"))
    child = _CHILD.search(audience)
    device = _device(query)
    features = [
        words.removeprefix("for ")
        for words in query.spans("modifier", "material", "shape", *([] if child else ["department"]))
        if words != "for"
    ]
    intent = Intent(
        product=product,
        attributes=[words for words in features if words.count(" ") < 2][:2],
        colors=query.spans("color"),
        sizes=query.spans("UoM")[:1],
        budget=next((words for words in query.spans("price") if re.search(r"\d", words)), None),
        brands=[words for words in query.spans("creator") if words not in (device or "")],
        fits=[device] if device else [],
        person=child[0] if child else None,
    )
    facts = [Fact(key="owns", value=device)] if device and not child else []
    reply = render(Reading(intents=[intent], shopper_facts=facts))
    return Example((plain(" ".join(query.tokens)),), reply)


def _device(query: Query) -> str | None:
    """What an accessory is for, with its maker if that was typed just before it."""
    products, models = query.spans("core_product_type"), query.spans("product_name")
    if len(products) != 1 or len(models) != 1 or not _ACCESSORY.search(products[0]):
        return None
    text = plain(" ".join(query.tokens))
    named = (f"{maker} {models[0]}" for maker in query.spans("creator"))
    return next((name for name in named if name in text), models[0])


@cache
def _pattern(*names: str) -> re.Pattern[str]:
    """Finds any value of these slots, singular or plural."""
    slots, random = load_slots(), Random(0)
    values = {expand(f"{{{name}}}", slots, random) for name in names for _ in range(5000)}
    stems = (value.removesuffix("s") if len(value) > 4 else value for value in sorted(values))
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, stems))})s?\b")
