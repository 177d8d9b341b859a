"""Writers of JSON Lines, CSV and Parquet. Each takes a batch at a time, and holds on to little."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO

import click

from shopper_ledger.bulk.rows import COLUMNS, Row
from shopper_ledger.terminal import safe, safe_json

WriteRows = Callable[[Iterable[Row]], None]

# A spreadsheet runs a cell that starts with one of these, also after spaces and in their wide forms.
_FORMULA = tuple("=+-@＝＋－＠")
_ROW_GROUP = 50_000


def json_lines(profiles: Iterable[bytes]) -> bytes:
    """As they are stored: parsing them would take many times as long as fetching them."""
    lines = (
        each if each.isascii() and b"\x7f" not in each else safe_json(each.decode(errors="replace")).encode()
        for each in profiles
    )
    return b"\n".join([*lines, b""])


@contextmanager
def csv_writer(file: IO[bytes]) -> Iterator[WriteRows]:
    def write(rows: Iterable[Row]) -> None:
        text = io.StringIO()
        # With all text in quotes, a program that splits at semicolons finds no new cell in it either.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_cell(row.get(name)) for name in COLUMNS] for row in rows)
        file.write(text.getvalue().encode())

    write([{name: name for name in COLUMNS}])
    yield write


def _cell(value: object) -> object:
    match value:
        case str():
            return f"'{safe(value)}" if value.lstrip().startswith(_FORMULA) else safe(value)
        case bool():
            return str(value).lower()
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
    return value


@contextmanager
def parquet_writer(file: IO[bytes]) -> Iterator[WriteRows]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise click.ClickException("Parquet needs an extra: pip install 'shopper-ledger[parquet]'.") from None
    kinds: dict[object, object] = {
        int: pyarrow.int64(),
        bool: pyarrow.bool_(),
        datetime: pyarrow.timestamp("ms", "UTC"),
    }
    schema = pyarrow.schema([(name, kinds.get(kind, pyarrow.string())) for name, kind in COLUMNS.items()])
    held = [schema.empty_table()]

    def flush() -> None:
        writer.write_table(pyarrow.concat_tables(held))
        del held[1:]

    def write(rows: Iterable[Row]) -> None:
        held.append(pyarrow.Table.from_pylist(list(rows), schema))
        if sum(map(len, held)) >= _ROW_GROUP:
            flush()

    with ParquetWriter(file, schema) as writer:
        yield write
        flush()
