"""A short labelled check, which keeps a model that reads clearly worse than `compact` away from ledgers.

Nothing is trained or tuned on its histories. They are easy on purpose: it finds a bad model, not the best.
"""

import hashlib
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from huggingface_hub import cached_assets_path
from pydantic import ValidationError

from extractors.reader import Reader
from schemas.base import Shape
from shopper_ledger.evaluation.arms import run_arms
from shopper_ledger.evaluation.cases import load_cases

CASES = Path(__file__).with_name("check.jsonl")
# Two equally good models that disagree on ten of the 40 end up this far apart, one way, once in a hundred.
MARGIN = 8
# Fewer than in a worker's batch, so that a model which is quick enough for that does not time out here.
_AT_ONCE = 8


class Score(Shape):
    """How many of the histories gave exactly the labelled ledger."""

    model: str
    right: int
    compact: int | None
    """Absent where the model is `compact` itself."""
    histories: int

    @property
    def passed(self) -> bool:
        return self.compact is None or self.compact - self.right < MARGIN

    def __str__(self) -> str:
        own = f"{self.model} reads {self.right} of {self.histories} labelled histories right"
        return f"{own}." if self.compact is None else f"{own}, and compact reads {self.compact}."


def score(reader: Reader, open_compact: Callable[[], Reader] | None) -> Score:
    """Run both models; with no `open_compact`, `reader` is `compact` itself. Raises what a read raises."""
    right, compact = _exact(reader), None
    if open_compact:
        with closing(open_compact()) as baseline:
            compact = sum(_exact(baseline))
    return Score(model=reader.name, right=sum(right), compact=compact, histories=len(right))


def _exact(reader: Reader) -> list[bool]:
    cases, now = load_cases(CASES), datetime.now(UTC)
    return [
        # A failed read leaves the ledger empty, which is what a quarter of the labels ask for.
        outcome.verdicts["pipeline"].exact and not outcome.unreadable
        for start in range(0, len(cases), _AT_ONCE)
        for outcome in run_arms(cases[start : start + _AT_ONCE], reader, now)
    ]


def recall(identity: str) -> Score | None:
    with suppress(OSError, ValidationError):
        return Score.model_validate_json(_file(identity).read_bytes())
    return None


def remember(identity: str, result: Score) -> None:
    """A cache that cannot be written, or a file cut short, only costs the next start another check."""
    with suppress(OSError):
        _file(identity).write_text(result.model_dump_json())


def _file(identity: str) -> Path:
    # A new release brings another `compact` and another verifier.
    key = hashlib.sha256(f"{identity}\n{version('shopper-ledger')}\n".encode() + CASES.read_bytes())
    return cached_assets_path("shopper-ledger", "checks") / f"{key.hexdigest()[:32]}.json"
