"""A training run: lessons in, a reader's folder out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from extractors.compact.reader import FILE
from extractors.compact.windows import Vocabulary
from extractors.reader import ModelUnavailable
from extractors.training.batches import batches
from extractors.training.export import Encoder, serialize
from extractors.training.generator import Generator
from extractors.training.network import Learner

_WARM_UP = 40
_SAVE_EVERY = 100


@dataclass(frozen=True)
class Schedule:
    """After a short warm-up, the learning rate moves in a straight line from `first` to `last`."""

    steps: int
    first: float
    last: float
    frozen_layers: int = 0
    bfloat16: bool = False

    def rate(self, step: int) -> float:
        """Steps count from 0."""
        return min(1, (step + 1) / _WARM_UP) * (self.first + (self.last - self.first) * step / self.steps)


def train(start: Encoder, lessons: Generator, schedule: Schedule, out: Path) -> Iterator[float]:
    """Yield each step's mean loss a session. Raises `ModelUnavailable` if training diverges."""
    learner = Learner(start, frozen_layers=schedule.frozen_layers, bfloat16=schedule.bfloat16)
    out.mkdir(parents=True, exist_ok=True)
    for step, batch in zip(range(schedule.steps), batches(lessons, Vocabulary(start.pieces)), strict=False):
        loss, by_token = learner.step(batch, schedule.rate(step))
        if not math.isfinite(loss):
            raise ModelUnavailable("Training has diverged. Give a lower --learning-rate.")
        for template, places in batch.templates.items():
            lessons.report(template, float(by_token[places].sum()))
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == schedule.steps:
            # Renamed when whole: a reader that opens the folder in mid-run sees the old file or the new one.
            partial = (out / FILE).with_suffix(".partial")
            partial.write_bytes(serialize(learner.encoder()))
            partial.replace(out / FILE)
        yield loss
