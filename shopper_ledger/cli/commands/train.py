"""`train`: fit the compact reader."""

from collections import deque
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Self

import click
from pydantic import BaseModel, Field, field_validator, model_validator

from extractors.models import COMPACT
from extractors.prompted.form import render
from extractors.training import real
from extractors.training.examples import Example
from extractors.training.generator import Generator
from extractors.training.queryner import Query
from schemas.reading import Reading
from shopper_ledger.feeds import files
from shopper_ledger.terminal import count, notice, progress

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_REPORT_EVERY = 100
_LONGEST = 8000
"""Characters. The ledger cuts sessions shorter than this."""


class _Labelled(BaseModel):
    messages: list[str] = Field(min_length=1)
    reading: Reading

    @field_validator("reading", mode="before")
    @classmethod
    def _has_only_known_fields(cls, reading: object) -> object:
        # A misspelt "shopperFacts" would otherwise teach the reader to find nothing.
        known = {*Reading.model_fields, *(field.alias for field in Reading.model_fields.values())}
        if isinstance(reading, dict) and (unknown := sorted(reading.keys() - known)):
            raise ValueError(f"has the unknown field {unknown[0]}")
        return reading

    def example(self) -> Example:
        return Example(tuple(self.messages), render(self.reading))

    @model_validator(mode="after")
    def _can_be_learned(self) -> Self:
        if sum(map(len, self.messages)) + len(self.example().reply) > _LONGEST:
            raise ValueError(f"the session and its reading are over {_LONGEST:,} characters; split it")
        if self.example().untyped():
            raise ValueError("a value of the reading is not typed in the messages; the reader only copies")
        return self


class _Excluded(BaseModel):
    sessions: list[list[str]] = []
    messages: list[str] = []

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("sessions or messages is required")
        return self


class _Message(BaseModel):
    text: str


def _excluded(paths: tuple[Path, ...]) -> Iterator[str]:
    for path in paths:
        for row in files.models(path, _Excluded):
            yield from (message for session in (row.messages, *row.sessions) for message in session)


@click.command()
@click.argument("sessions", nargs=-1, type=_FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the reader, saved every 100 steps. Use it as --model.",
)
@click.option(
    "--base",
    metavar="REPO|FOLDER",
    help="The BERT to start from, without --resume. [default: sentence-transformers/all-MiniLM-L6-v2]",
)
@click.option("--resume", metavar="compact|FOLDER", help="Go on from the shipped reader, or one of yours.")
@click.option("--queryner", type=_FILE, help="QueryNER as JSON Lines. Only its train split is used.")
@click.option(
    "--messages",
    type=_FILE,
    multiple=True,
    help='JSON Lines of {"text": ...}. Those that the shipped labels cover are used.',
)
@click.option("--exclude", type=_FILE, multiple=True, help="Test histories; no message of theirs is used.")
@click.option(
    "--steps", type=click.IntRange(1), default=2000, show_default=True, help="About 45 sessions each."
)
@click.option(
    "--learning-rate",
    type=(click.FloatRange(0, 1), click.FloatRange(0, 1)),
    default=(2e-4, 0.0),
    show_default=True,
    metavar="FIRST LAST",
)
@click.option(
    "--frozen-layers",
    type=click.IntRange(0),
    default=0,
    help="Leave this many of the lowest layers as they are. A step is then quicker.",
)
@click.option("--bfloat16", is_flag=True, help="Quicker where the processor has these numbers, else slower.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
def command(
    sessions: tuple[Path, ...],
    out: Path,
    base: str | None,
    resume: str | None,
    queryner: Path | None,
    messages: tuple[Path, ...],
    exclude: tuple[Path, ...],
    steps: int,
    learning_rate: tuple[float, float],
    frozen_layers: int,
    bfloat16: bool,
    seed: int,
) -> None:
    """Fit the compact reader, on generated sessions and on your own.

    Each SESSIONS file is JSON Lines of {"messages": [...], "reading": {...}}. They make up 30% of the
    lessons, and generated ones the rest.
    """
    own = [row.example() for path in sessions for row in files.models(path, _Labelled)]
    if sessions and not own:
        raise click.ClickException("The files hold no labelled session.")
    queries = list(files.models(queryner, Query)) if queryner else []
    if queryner and not any(query.split == "train" for query in queries):
        raise files.BadFile(queryner, 'has no row whose split is "train".')
    labelled = real.labelled(row.text for path in messages for row in files.models(path, _Message))
    if messages and not labelled:
        raise click.ClickException("The shipped labels cover none of --messages. Give your own as SESSIONS.")
    excluded = set(_excluded(exclude))
    if base and resume:
        raise click.UsageError("Give --base or --resume, not both.")
    if not (find_spec("torch") and find_spec("onnx")):
        raise click.ClickException("Training needs the train extra. In the checkout: pip install '.[train]'.")

    from copilot.index.spelling import everyday
    from copilot.understanding.teaching.examples import Examples
    from copilot.understanding.teaching.material import Material
    from extractors.training.base import BASE, pretrained, trained
    from extractors.training.run import Schedule, train

    turns = Examples(Material(everyday(), (query.text for query in queries if query.split == "train")), seed)
    lessons = Generator(seed, queries, labelled, own, excluded, turns)
    start = (
        trained(COMPACT if resume == "compact" else Path(resume))
        if resume
        else pretrained(base or BASE, seed)
    )
    run = train(start, lessons, Schedule(steps, *learning_rate, frozen_layers, bfloat16), out)
    losses: deque[float] = deque(maxlen=_REPORT_EVERY)
    with progress("Training", steps) as report:
        for step, loss in enumerate(run, 1):
            losses.append(loss)
            report(step)
            if step % _REPORT_EVERY == 0:
                notice(f"Step {step:,}: loss {fmean(losses):.2f} a session")
    notice(f"Trained for {count(steps, 'step')}. Score it with: shopper-ledger eval FILE --model {out}")
