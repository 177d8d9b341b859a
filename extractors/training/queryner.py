"""Real queries from QueryNER's train split (Palen-Michel et al., 2024), as lessons in intents."""

import re
from functools import cache
from itertools import islice
from random import Random

from pydantic import BaseModel

from extractors.compact.windows import split
from extractors.prompted.form import plain
from extractors.training import lessons
from extractors.training.examples import Example
from extractors.training.lessons import Lesson, Mark
from extractors.training.templates import expand, load_slots
from language.sensitive import is_sensitive

_KINDS = {
    "core_product_type": "product",
    "creator": "brands",
    "color": "colors",
    "UoM": "sizes",
    "price": "budget",
    **dict.fromkeys(("product_name", "content", "product_number"), "name"),
    **dict.fromkeys(("modifier", "material", "shape", "department", "occasion", "condition"), "attributes"),
}
_CUE_SLOTS = ("relation", "pet", "diet", "condition", "medicine", "medicaldevice")
_CHILD = re.compile(r"\b(?:toddler|kid|baby|boy|girl|teen|youth|infant|newborn|child|children)(?:'?s)?\b")
_ACCESSORY = re.compile(r"\b(?:case|cover|charger|protector|band|strap|cable|battery|controller|mount)s?$")


class Query(BaseModel):
    """A row of the data set: one BIO label a token."""

    split: str
    tokens: list[str]
    labels: list[str]

    @property
    def text(self) -> str:
        return plain(" ".join(self.tokens))

    def spans(self, *kinds: str) -> list[str]:
        """The labelled spans of these kinds, in typed order."""
        spans: list[tuple[str, str]] = []
        for token, label in zip(self.tokens, self.labels, strict=False):
            if label.startswith("I-") and spans:
                spans[-1] = (spans[-1][0], f"{spans[-1][1]} {token}")
            else:
                spans.append((label[2:], token))
        return list(dict.fromkeys(plain(words) for kind, words in spans if kind in kinds))

    def with_span(self, kind: str, words: str) -> "Query":
        """These words in place of each span of that kind."""
        pairs: list[tuple[str, str]] = []
        for token, label in zip(self.tokens, self.labels, strict=False):
            if label == f"B-{kind}":
                pairs += [(word, f"{'I' if at else 'B'}-{kind}") for at, word in enumerate(words.split())]
            elif label != f"I-{kind}":
                pairs.append((token, label))
        return Query(split=self.split, tokens=[word for word, _ in pairs], labels=[tag for _, tag in pairs])


def is_plain(query: Query) -> bool:
    """Whether its labels give its whole reading: it can hold no other fact, person or sensitive topic."""
    cued = _pattern(*_CUE_SLOTS, "cue").search(query.text) or is_sensitive(query.text)
    sized = query.spans("UoM") and _pattern("shoes", "garment", "bedding", "bra", "ring").search(query.text)
    # "ps4 headset" implies a console and "fitbit tracker" nothing, and the labels are the same.
    unclear = query.spans("product_name", "product_number", "time") and query.spans("core_product_type")
    return not (cued or sized or (unclear and not _device(query)))


def lesson(query: Query) -> Lesson:
    """Its intent as people labelled it. It teaches the other layers only where `is_plain`."""
    device, plain_query = _device(query), is_plain(query)
    owned = device and plain_query and not _CHILD.search(query.text)
    marks = lessons.lesson(Example((query.text,), f" Maybe Own {device}" if owned else ""))
    spans: list[tuple[str, list[Mark]]] = []
    rest = iter(marks)
    for token, label in zip(query.tokens, query.labels, strict=True):
        if not (label.startswith("I-") and spans):
            spans.append((label[2:], []))
        spans[-1][1].extend(islice(rest, len(split([plain(token)]))))
    child = False
    for kind, span in spans:
        span = span[len(span) > 1 and span[0].text == "for" :]
        if kind == "department" and (found := [mark for mark in span if _CHILD.fullmatch(mark.text)]):
            lessons.tag(found[:1], "who", "audience")
            child = True
        elif kind in _KINDS and (kind != "price" or any(mark.text.isdigit() for mark in span)):
            lessons.tag(span, "intent", _KINDS[kind])
    lessons.tag([mark for mark in marks if mark.classes["fact"]], "intent", "fits")
    if not plain_query:
        lessons.leave_open(marks, "fact", "who", "sensitive")
    for mark in marks:
        if mark.classes["intent"] in ("product", "name"):
            mark.classes["corrected"] = "no"
            if plain_query:
                mark.classes["recipient"] = "someone_else" if child else "unclear"
    return marks


def _device(query: Query) -> str | None:
    """What an accessory is for, with its maker if that was typed just before it."""
    products, models = query.spans("core_product_type"), query.spans("product_name")
    if len(products) != 1 or len(models) != 1 or not _ACCESSORY.search(products[0]):
        return None
    named = (f"{maker} {models[0]}" for maker in query.spans("creator"))
    return next((name for name in named if name in query.text), models[0])


@cache
def _pattern(*names: str) -> re.Pattern[str]:
    """Finds any value of these slots, singular or plural."""
    slots, random = load_slots(), Random(0)
    values = {expand(f"{{{name}}}", slots, random) for name in names for _ in range(5000)}
    stems = (value.removesuffix("s") if len(value) > 4 else value for value in sorted(values))
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, stems))})s?\b")
