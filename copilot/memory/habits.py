"""Which habits bear on a search: those that suit its product, where it is silent on that side of it."""

from collections.abc import Iterator, Sequence
from functools import cache

from copilot.memory.slots import Wanted
from copilot.memory.wording import Wording
from language.entries import Department
from language.lexicon import Lexicon
from language.spelling import normalize
from language.tokens import split
from language.vocabulary import Vocabulary
from schemas.profile import Habit


def offered(habits: Sequence[Habit], messages: Sequence[Wording], wanted: Wanted) -> Iterator[Habit]:
    products = list(map(split, wanted.products)) if habits else []
    keys = {department.key for slot in wanted.slots for department in slot.departments}
    for habit in habits if products else ():
        for side, goods, words in _sides(messages[-1].known.vocabulary, normalize("prefers", habit.value)):
            suits = any(product[at:] in goods.phrases for product in products for at in range(len(product)))
            if (suits or not keys.isdisjoint(side.goods_of)) and not any(
                tags for message in messages for _, tags in words.scan(message.words)
            ):
                yield habit
                break


@cache
def _sides(vocabulary: Vocabulary, quality: str) -> list[tuple[Department, Lexicon, Lexicon]]:
    key = vocabulary.qualities
    return [
        (side, Lexicon.tagged([(side.goods, ["goods"])]), Lexicon.tagged([(spoken, ["spoken"])]))
        for side in (key, *key.departments.values())
        if quality in (normalize("prefers", value) for value in side.values)
        for spoken in [[*side.nouns, *(each for v in side.values for each in (v, *key.spellings.get(v, ())))]]
    ]
