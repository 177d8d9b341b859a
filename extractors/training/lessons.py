"""A session with what each head should say of each word, and how a reading is laid over its words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from extractors.compact import tags
from extractors.compact.windows import Word, split
from extractors.prompted.form import parse, plain
from extractors.training.examples import Example
from schemas.reading import Fact, Intent

_DETAILS = ("fits", "brands", "brands_avoided", "colors", "colors_avoided", "sizes", "budget", "attributes")
_SPEAKER = re.compile(r"my|our|i|im|ive|we|s?he|usual(ly)?|normally|typically|wears?|takes?|mis?|soy|tengo")
_CUE_REACH = 6


@dataclass(eq=False)
class Mark:
    """One word's labels. A head that is not in `classes` learns nothing from it."""

    text: str
    opens_message: bool
    classes: dict[str, str] = field(default_factory=lambda: dict.fromkeys(tags.LAYERS, ""))
    links: dict[str, list["Mark"]] = field(default_factory=dict)
    """The first words of the spans that this one may link to."""
    template: int | None = None
    wished: bool = False


Lesson = list[Mark]


def unmarked(words: Sequence[Word]) -> Lesson:
    """Words that are in no span."""
    return [Mark(word.text, not at or words[at - 1].message != word.message) for at, word in enumerate(words)]


def words_of(lesson: Lesson) -> list[Word]:
    """The words as the reader would have them, but for their places."""
    words, message = [], -1
    for mark in lesson:
        message += mark.opens_message
        words.append(Word(mark.text, message, 0, mark.wished))
    return words


def tag(span: Sequence[Mark], layer: str, kind: str, **heads: str) -> None:
    """Make these words one span."""
    for mark in span:
        mark.classes |= {layer: kind, f"{layer}_begins": "yes" if mark is span[0] else "no", **heads}


def leave_open(marks: Iterable[Mark], *layers: str) -> None:
    """Teach nothing in these layers about those of the words that are in no span."""
    for mark in marks:
        for layer in layers:
            if not mark.classes.get(layer):
                mark.classes.pop(layer, None)


def lesson(example: Example) -> Lesson:
    """A reading has values and no places, so a value that was typed twice takes its likelier place."""
    reading, sheet = parse(example.reply), _Sheet(example)
    people = {each.person: sheet.everywhere(each.person, "who", "person") for each in reading.people}
    for fact in reading.shopper_facts:
        sheet.fact(fact, None)
    for person in reading.people:
        for fact in person.facts:
            sheet.fact(fact, people[person.person])
    for flag in reading.sensitive:
        sheet.everywhere(flag.value, "sensitive", flag.topic)
    for intent in reading.intents:
        if intent.person and intent.person not in people:
            people[intent.person] = sheet.everywhere(intent.person, "who", "audience")
    sheet.intents(reading.intents, people)
    return sheet.marks


class _Sheet:
    def __init__(self, example: Example) -> None:
        self._words = split([plain(message) for message in example.messages])
        self._texts = [word.text for word in self._words]
        self.marks = unmarked(self._words)
        for mark in self.marks:
            mark.template = example.template

    def everywhere(self, value: str, layer: str, kind: str) -> list[Mark]:
        spans = [self._at(place) for place in self._free(value, layer)]
        for span in spans:
            tag(span, layer, kind)
        return [span[0] for span in spans]

    def fact(self, fact: Fact, person: list[Mark] | None) -> None:
        if places := self._free(fact.value, "fact"):
            span = self._at(min(places, key=self._distance_from_speaker))
            stance = "retracted" if fact.retracted else fact.confidence
            tag(span, "fact", fact.key, stance=stance, anothers="no" if person is None else "yes")
            span[0].links["subject"] = person or []
            leave_open((mark for place in places for mark in self._at(place)), "fact")

    def intents(self, intents: Sequence[Intent], people: dict[str, list[Mark]]) -> None:
        products = [intent.product for intent in intents]
        homes = []
        for number, intent in enumerate(intents):
            places = self._free(intent.product, "intent")
            homes.append(places[:1] if intent.product in products[number + 1 :] else places)
            for span in map(self._at, homes[-1]):
                corrected = "yes" if intent.corrected else "no"
                tag(span, "intent", "product", recipient=intent.for_, corrected=corrected)
                span[0].links["recipient"] = people[intent.person] if intent.person else []
        for intent, places in zip(intents, homes, strict=True):
            for kind in _DETAILS:
                values = getattr(intent, kind) or []
                for value in [values] if isinstance(values, str) else values:
                    self._detail(value, kind, places)

    def _detail(self, value: str, kind: str, product: list[range]) -> None:
        if places := self._free(value, "intent"):
            home = product[-1].start if product else 0
            span = self._at(min(places, key=lambda place: abs(place.start - home)))
            tag(span, "intent", kind)
            span[0].links["product"] = [self.marks[place.start] for place in product]
            leave_open((mark for place in places for mark in self._at(place)), "intent")

    def _at(self, place: range) -> list[Mark]:
        return self.marks[place.start : place.stop]

    def _free(self, value: str, layer: str) -> list[range]:
        """Where the value is typed and not yet tagged. The "m" of "i'm" is no size."""
        wanted = [word.text for word in split([value])]
        places = [
            range(at, at + len(wanted))
            for at, text in enumerate(self._texts)
            if wanted and text == wanted[0] and self._texts[at : at + len(wanted)] == wanted
        ]
        places = [place for place in places if not any(mark.classes.get(layer) for mark in self._at(place))]
        return [place for place in places if not self._is_joined(place.start)] or places

    def _is_joined(self, at: int) -> bool:
        before, word = self._words[at - 1], self._words[at]
        return (
            bool(at) and before.text in "'’." and (before.message, before.end) == (word.message, word.start)
        )

    def _distance_from_speaker(self, place: range) -> int:
        before = reversed(self._texts[max(place.start - _CUE_REACH, 0) : place.start])
        return next((far for far, text in enumerate(before) if _SPEAKER.fullmatch(text)), _CUE_REACH)
