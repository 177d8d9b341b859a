"""Output for a terminal. Results go to stdout; progress and notices go to stderr."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Protocol

import click
from pydantic import BaseModel
from rich import box
from rich.console import Console, RenderableType
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

# Escape codes and line breaks can redraw the screen, and direction overrides reorder what is shown.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_EVERY_SECONDS = 10


def safe(text: str) -> str:
    """Spell out each character that a terminal would obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here means that something failed."""
        self.quiet = True
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so a shopper's "[red]" or ":smile:" stays as typed."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*parts: RenderableType) -> None:
    """Print tables and text on stdout."""
    out = console()
    for part in parts:
        if isinstance(part, str):
            print(safe(part), flush=True)
        else:
            out.print(part)


def notice(message: str) -> None:
    """One line on stderr."""
    click.echo(safe(message), err=True)


def print_json(document: BaseModel, *, indent: int | None = None) -> None:
    """UTF-8 JSON on stdout."""
    click.echo("\n".join(map(safe_json, document.model_dump_json(indent=indent).split("\n"))).encode())


def safe_json(line: str) -> str:
    """The same JSON, with nothing that a terminal would obey or that could pass for the end of a line."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Cells are made safe, and wrap rather than get cut. A `Text` cell is taken as already safe."""
    grid = Table(
        title=Text(safe(title), "bold") if title else None, title_justify="left", box=box.SIMPLE_HEAD
    )
    grid.min_width = len(title)
    for column in columns:
        # An id is there to be copied.
        grid.add_column(column, overflow="fold", no_wrap=column == "Id")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else Text(safe(str(cell))) for cell in row))
    return grid


def marked(text: str, start: int, end: int) -> Text:
    """A message with one span picked out, in a way that survives a pipe."""
    return Text.assemble(safe(text[:start]), (f"«{safe(text[start:end])}»", "bold cyan"), safe(text[end:]))


def count(number: int, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Report(Protocol):
    """Takes how much is done so far, and the total once that is known."""

    def __call__(self, done: int, total: int | None = None, /) -> None: ...


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Report]:
    """A bar on a terminal; in a log, a line every few seconds."""
    if sys.stderr.isatty():
        with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done, total=total: bar.update(task, completed=done, total=total)
        return
    logged_at = monotonic()

    def log(done: int, total: int | None = total, /) -> None:
        nonlocal logged_at
        if monotonic() - logged_at > _LOG_EVERY_SECONDS:
            logged_at = monotonic()
            notice(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,}")

    yield log
