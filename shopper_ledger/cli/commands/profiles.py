"""`shopper-ledger profiles`."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click
from pydantic import ValidationError

from schemas.profile import Profile
from shopper_ledger.bulk import formats
from shopper_ledger.bulk.coverage import Coverage
from shopper_ledger.bulk.rows import rows
from shopper_ledger.cli.access import json_option, with_table
from shopper_ledger.cli.settings import RedisSettings, options
from shopper_ledger.terminal import count, notice, print_json, progress, show

if TYPE_CHECKING:
    from ledger.store.table import Table

_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".parquet": "parquet"}


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "parquet"]),
    help="A profile a line, or a row a fact. By default the suffix of --output says, and else jsonl.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write here and not to stdout. The file is replaced only once it is whole.",
)
@click.option("--report", is_flag=True, help="Print how many shoppers have each key and kind instead.")
@json_option
@options(redis=RedisSettings)
def command(form: str | None, output: Path | None, report: bool, as_json: bool, redis: RedisSettings) -> None:
    """Print every profile, one JSON object a line."""
    if report and (form or output):
        raise click.UsageError("--report takes neither --format nor --output. For JSON, add --json.")
    if report:
        return _report(redis, as_json)
    if output and output.suffix and not form and output.suffix.lower() not in _SUFFIXES:
        raise click.UsageError(f"--output has none of the suffixes {', '.join(_SUFFIXES)}. Give --format.")
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", "jsonl")
    if as_json and form != "jsonl":
        raise click.UsageError(f"--json has no use with {form}.")
    if form == "parquet" and not output and sys.stdout.isatty():
        raise click.UsageError("Parquet is not for a terminal. Give --output FILE.")
    with _opened(output) as file:
        if form == "jsonl":
            number = _walk(redis, lambda batch: file.write(formats.json_lines(batch.values())))
        else:
            with (formats.csv_writer if form == "csv" else formats.parquet_writer)(file) as write:
                number = _walk(redis, lambda batch: write(r for each in _parsed(batch) for r in rows(each)))
    return notice(f"Wrote {count(number, 'profile')}.")


def _report(redis: RedisSettings, as_json: bool) -> None:
    coverage = Coverage()
    _walk(redis, lambda batch: list(map(coverage.add, _parsed(batch))))
    if as_json:
        print_json(coverage)
    else:
        show(*coverage.view())


def _walk(redis: RedisSettings, take: Callable[[Mapping[bytes, bytes]], object]) -> int:
    async def work(table: "Table") -> int:
        done = 0
        with progress("Profiles", await table.backlog.held()) as report:
            async for batch in table.profiles():
                take(batch)
                report(done := done + len(batch))
        return done

    return with_table(redis, None, work)


def _parsed(batch: Mapping[bytes, bytes]) -> Iterator[Profile]:
    for key, stored in batch.items():
        try:
            yield Profile.model_validate_json(stored)
        except ValidationError:
            notice(f"Stopped at {key.decode()}.")
            raise


@contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    """A load job must not take half an export for all shoppers."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
    else:
        path = path.resolve()
        partial = path.with_name(f"{path.name}.partial")
        partial.touch(mode=0o600)
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
