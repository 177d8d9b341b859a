"""Lessons as arrays: windows laid end to end in rows, so that next to nothing is padding."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.compact import tags
from extractors.compact.windows import WIDTH, Vocabulary, Window
from extractors.training.lessons import Lesson, Mark, words_of

ROWS = 8
UNLABELLED = -100
_MISSES = 6
"""A batch is full once this many windows have found no room in it."""
_CLASS_NUMBERS = {
    (head, name): (column, number)
    for column, (head, names) in enumerate(tags.HEADS.items())
    for number, name in enumerate(names)
}


class Choice(NamedTuple):
    """A link with several spans to choose from. Places count through the whole batch."""

    link: str
    source: int
    targets: list[int]
    nearness: list[float]
    right: list[bool]


class Batch:
    """A token attends only to those of its own `windows` number."""

    def __init__(self) -> None:
        self.tokens, self.turns, self.places, self.windows = np.zeros((4, ROWS, WIDTH), np.int64)
        self.classes: NDArray[np.int64] = np.full((ROWS * WIDTH, len(tags.HEADS)), UNLABELLED)
        self.choices: list[Choice] = []
        self.templates: dict[int, list[int]] = {}
        """The places of the words that each template gave."""
        self.count = 0
        self._used = [0] * ROWS

    def add(self, lesson: Lesson, window: Window) -> bool:
        """False if there is no room."""
        length = len(window.tokens)
        row = next((row for row, used in enumerate(self._used) if used + length <= WIDTH), None)
        if row is None:
            return False
        start = self._used[row]
        self._used[row] += length
        self.count += 1
        cells = row, slice(start, start + length)
        self.tokens[cells], self.turns[cells] = window.tokens, window.turns
        self.places[cells], self.windows[cells] = range(length), self.count
        marks = lesson[window.words.start : window.words.stop]
        places = [row * WIDTH + start + first for first in window.firsts]
        for mark, place in zip(marks, places, strict=True):
            for label in mark.classes.items():
                column, number = _CLASS_NUMBERS[label]
                self.classes[place, column] = number
            if mark.template is not None:
                self.templates.setdefault(mark.template, []).append(place)
        self.choices += _choices(marks, places)
        return True


def _choices(marks: list[Mark], places: list[int]) -> Iterator[Choice]:
    def starts(layer: str, *kinds: str) -> list[int]:
        begun = ((at, mark) for at, mark in enumerate(marks) if mark.classes.get(f"{layer}_begins") == "yes")
        return [at for at, mark in begun if mark.classes[layer] in kinds]

    words = words_of(marks)
    options = {
        "product": starts("intent", "product"),
        "subject": starts("who", "person"),
        "recipient": starts("who", "person", "audience"),
    }
    for source, mark in enumerate(marks):
        for link, wanted in mark.links.items():
            targets = options[link]
            right = [marks[at] in wanted for at in targets]
            if any(right) and not all(right):
                nearness = tags.nearness(words, source, targets)
                yield Choice(link, places[source], [places[at] for at in targets], nearness, right)


def batches(lessons: Iterable[Lesson], vocabulary: Vocabulary) -> Iterator[Batch]:
    """Full batches, for as long as there are lessons."""
    batch = Batch()
    waiting: list[tuple[Lesson, Window]] = []
    for lesson in lessons:
        waiting += [
            (lesson, each) for each in vocabulary.windows(words_of(lesson)) if not batch.add(lesson, each)
        ]
        while len(waiting) >= _MISSES:
            yield batch
            batch = Batch()
            waiting = [each for each in waiting if not batch.add(*each)]
