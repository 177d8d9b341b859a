"""Examples as token ids, packed into rows so that almost no arithmetic is spent on padding."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from extractors.prompted.form import render_session
from extractors.training.examples import Example

ROW = 96
"""Attention costs the square of a row's length, so a step is a few short rows and not one long one."""
ROWS_A_STEP = 3
INTENT_WEIGHT = 0.35
"""Labels often disagree on where a product's name ends, and that noise should not drown the facts."""
_POOL = 48


@dataclass(frozen=True)
class Encoded:
    """One example. The loss covers `reply`, which ends with the end token."""

    prompt: list[int]
    reply: list[int]
    example: Example
    intent_tokens: int = 0

    def __len__(self) -> int:
        # The end token is predicted but never fed.
        return len(self.prompt) + len(self.reply) - 1


@dataclass
class Batch:
    """Rows of equal length. Tokens attend only to earlier tokens with the same owner."""

    tokens: list[list[int]] = field(default_factory=list)
    positions: list[list[int]] = field(default_factory=list)
    owners: list[list[int]] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    """Where each of `targets` is predicted, counted along the joined rows."""
    targets: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    lessons: list[Encoded] = field(default_factory=list)


def encode(example: Example, tokenize: Callable[[str], list[int]], start: int, end: int) -> Encoded:
    """The sequence that the decoder feeds: start, the session, end; then the reply and end."""
    prompt = [start, *tokenize(render_session(example.messages)), end]
    return Encoded(prompt, [*tokenize(example.reply), end], example, len(tokenize(example.intents())))


def batches(examples: Iterable[Encoded]) -> Iterator[Batch]:
    """Every example once, in nearly the order given."""
    pool: list[Encoded] = []
    for example in examples:
        pool.append(example)
        if len(pool) >= _POOL:
            yield _take_batch(pool)
    while pool:
        yield _take_batch(pool)


def _take_batch(pool: list[Encoded]) -> Batch:
    width = max(ROW, len(pool[0]))
    batch = Batch()
    for _ in range(max(1, round(ROW * ROWS_A_STEP / width))):
        if row := _take_row(pool, width):
            _add_row(batch, row, width)
    return batch


def _take_row(pool: list[Encoded], room: int) -> list[Encoded]:
    """The oldest examples first, so that none waits for ever; then the one that best fills the gap."""
    row: list[Encoded] = []
    while fitting := [index for index, example in enumerate(pool) if len(example) <= room]:
        index = fitting[0] if room > ROW // 2 else max(fitting, key=lambda index: len(pool[index]))
        row.append(pool.pop(index))
        room -= len(row[-1])
    return row


def _add_row(batch: Batch, row: list[Encoded], width: int) -> None:
    tokens: list[int] = []
    positions: list[int] = []
    owners: list[int] = []
    for owner, lesson in enumerate(row):
        first = len(batch.tokens) * width + len(tokens) + len(lesson.prompt) - 1
        batch.places += range(first, first + len(lesson.reply))
        batch.targets += lesson.reply
        batch.weights += [
            INTENT_WEIGHT if at < lesson.intent_tokens else 1 for at in range(len(lesson.reply))
        ]
        tokens += [*lesson.prompt, *lesson.reply[:-1]]
        positions += range(len(lesson))
        owners += [owner] * len(lesson)
    gap = width - len(tokens)
    batch.tokens.append(tokens + [0] * gap)
    batch.positions.append(positions + [0] * gap)
    batch.owners.append(owners + [-1] * gap)
    batch.lessons += row
