"""What could not be processed: where it came from and why, never its text."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import ValidationError

from schemas.base import Shape
from streams.kafka.cluster import Cluster
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record, scan
from streams.kafka.tail import Tail
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)


class DeadLetter(Shape):
    """A record that the window refused, or the announcement of a session that the reader parked."""

    stage: Literal["window", "read"]
    reason: str
    topic: str
    partition: int
    offset: int
    at: datetime
    command: bool = False
    """It was a shopper's command, and may not have taken effect."""
    dated: datetime | None = None
    """The timestamp of a record from a fast clock. It was sent by `at`."""

    @property
    def key(self) -> bytes:
        """The same for a record that is delivered, and so refused, twice."""
        return f"{self.topic}:{self.partition}:{self.offset}".encode()


async def write(cluster: Cluster, publisher: Publisher, letters: Sequence[DeadLetter]) -> None:
    await publisher.send(
        cluster.dead_letters_topic,
        ((letter.key, letter.model_dump_json(exclude_none=True).encode()) for letter in letters),
    )
    for letter in letters:
        metrics.DEAD_LETTERS.labels(letter.stage).inc()
        log.warning("dead letter", **letter.model_dump(exclude={"at", "dated"}))


async def resolve(cluster: Cluster, publisher: Publisher, letters: Iterable[DeadLetter]) -> None:
    """Take letters off the list, with a tombstone each."""
    await publisher.send(cluster.dead_letters_topic, ((letter.key, None) for letter in letters))


async def new(tail: Tail) -> AsyncIterator[DeadLetter | bytes]:
    """Each letter that is new to the tail, and the key of each that was resolved."""
    async for record in tail.new():
        if record.value is None:
            yield record.key or b""
            continue
        # Someone else's record on our topic must not hide all of ours.
        with suppress(ValidationError):
            yield DeadLetter.model_validate_json(record.value)


async def unresolved(cluster: Cluster) -> list[DeadLetter]:
    """The letters that nobody has replayed or unparked yet, each once, oldest first."""
    letters: dict[bytes, DeadLetter] = {}
    async for letter in new(Tail(cluster, cluster.dead_letters_topic, strict=True)):
        if isinstance(letter, bytes):
            letters.pop(letter, None)
        else:
            letters[letter.key] = letter
    return sorted(letters.values(), key=lambda letter: letter.at)


async def sources(cluster: Cluster, letters: Iterable[DeadLetter]) -> AsyncIterator[list[Record]]:
    """The records behind these letters, as far as Kafka still holds them."""
    offsets: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for letter in sorted(letters, key=lambda letter: letter.offset):
        offsets[letter.topic][letter.partition].append(letter.offset)
    for topic, only in offsets.items():
        async for batch in scan(cluster, topic, only):
            yield batch
