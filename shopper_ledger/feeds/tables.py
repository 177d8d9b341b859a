"""Workbooks as CSV and Parquet as JSON Lines, so that one set of rules reads every file."""

import csv
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import IO

from shopper_ledger.terminal import notice

PARQUET, ZIP, OLD_OFFICE = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
"""How such files start."""


def as_json(values: object) -> str:
    """Times, decimals and UUIDs as their text. Bytes too, as some writers do not mark their strings."""
    return json.dumps(values, ensure_ascii=False, default=_text)


def _text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()


def parquet_lines(data: IO[bytes]) -> Iterator[str]:
    """Raises a `ValueError` that says what to do."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ValueError("is Parquet, which needs an extra: pip install 'shopper-ledger[parquet]'.") from None
    try:
        for batch in ParquetFile(data).iter_batches(1_000):
            # Python's times end at microseconds, and data frames write nanoseconds.
            fields = [
                field.with_type(pyarrow.timestamp("us", field.type.tz))
                if pyarrow.types.is_timestamp(field.type)
                else field
                for field in batch.schema
            ]
            for row in batch.cast(pyarrow.schema(fields), safe=False).to_pylist(maps_as_pydicts="lossy"):
                yield as_json(row) + "\n"
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"is Parquet, but cut short or damaged ({type(error).__name__}).") from None


def workbook_lines(data: IO[bytes]) -> Iterator[str]:
    """A line for each row of the first sheet that has any. Raises a `ValueError` that says what to do."""
    from openpyxl import load_workbook

    try:
        # It warns of each style and extension that it would lose on saving.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(data, True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                # Some programs write a wrong size, at which the reading would stop.
                sheet.reset_dimensions()
            sheets = [s for s in book.worksheets if s.sheet_state == "visible" and any(map(any, s.values))]
            if len(sheets) > 1:
                notice(f"Only the sheet {sheets[0].title} is read. Save each other one as a file of its own.")
            for row in sheets[0].values if sheets else ():
                line = io.StringIO()
                csv.writer(line).writerow(" ".join(str(c).splitlines()) if c is not None else "" for c in row)
                yield line.getvalue()
    except Exception:
        # A damaged workbook fails in the zip, the XML or the library, each with errors of its own.
        raise ValueError(
            "is a zip archive, but no whole .xlsx workbook. Unpack it, or save it as CSV."
        ) from None
