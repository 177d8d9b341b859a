"""The one way in which a user's file is read: UTF-8, plain or gzip, Parquet or a workbook; `-` is stdin."""

import gzip
import io
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import click
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from shopper_ledger.feeds import tables
from shopper_ledger.terminal import safe

MAX_LINE = 1024 * 1024
FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
"""The click type of a file argument."""

_CHUNK = 64 * 1024
_GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)
_DAMAGED = "the gzip data is cut short or damaged."
_UNDECODED = re.compile(r"[\udc80-\udcff]")
# What is left of an emoji where text was cut to a number of bytes, or to one of UTF-16's units.
_CUT_BYTES = re.compile(
    r"\udcf0(\udc9f[\udc80-\udcbf]?|(?=\"))|\udce2[\udc80-\udcaf]|\udcef\udcb8|\udced[\udca0-\udcaf][\udc80-\udcbf]"
)
_CUT_ESCAPE = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_Model = TypeVar("_Model", bound=BaseModel)


class BadFile(click.ClickException):
    """The file cannot be used. The message names it, the line and the cause."""

    def __init__(self, name: "str | Path | TextFile", cause: str, line: int | None = None) -> None:
        where = "standard input" if str(name) == "-" else str(name)
        super().__init__(safe(f"{where}, line {line}: {cause}" if line else f"{where}: {cause}"))


class TextFile:
    """An open file whose lines can be read more than once."""

    def __init__(self, name: str | Path, data: IO[bytes]) -> None:
        self.name = name
        self.data = data
        self.size = data.seek(0, io.SEEK_END)

    def __str__(self) -> str:
        return str(self.name)

    def _unzipped(self) -> IO[bytes]:
        self.data.seek(0)
        zipped = self.data.read(2) == b"\x1f\x8b"
        self.data.seek(0)
        return cast(IO[bytes], gzip.GzipFile(fileobj=self.data, mode="rb")) if zipped else self.data

    def chunks(self) -> Iterator[bytes]:
        """Its bytes from the start, for a format that names its own encoding."""
        data = self._unzipped()
        try:
            while chunk := data.read(_CHUNK):
                yield chunk
        except _GZIP_ERRORS:
            raise BadFile(self.name, _DAMAGED) from None

    def lines(self) -> Iterator[str]:
        """Every line with its ending, from the start."""
        # Undecodable bytes are let through, so that the error can name their line.
        text = io.TextIOWrapper(self._unzipped(), encoding="utf-8", errors="surrogateescape", newline="")
        number = 0
        try:
            while line := text.readline(MAX_LINE + 1):
                number += 1
                if not line.isascii():
                    line = _CUT_BYTES.sub("\ufffd", line)
                # A NUL on the first line is UTF-16. Further down, someone searched for it.
                if _UNDECODED.search(line) or (number == 1 and "\0" in line):
                    cause = 'is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, "CSV UTF-8").'
                    raise BadFile(self.name, cause, number)
                if len(line) > MAX_LINE:
                    cause = f"is longer than {MAX_LINE:,} characters. Put one record on each line."
                    raise BadFile(self.name, cause, number)
                # Files joined with `cat` have a byte-order mark in the middle too.
                yield line.removeprefix("\ufeff")
        except _GZIP_ERRORS:
            raise BadFile(self.name, _DAMAGED, number + 1) from None
        finally:
            if not self.data.closed:
                text.detach()


@contextmanager
def opened(path: str | Path, *, workbooks: bool = False) -> Iterator[TextFile]:
    """Commands check a file before they act on it, so a pipe or a table goes to an unnamed temporary file.

    `workbooks` is for a caller that reads CSV.
    """
    with ExitStack() as stack:
        data = stack.enter_context(click.open_file(path, "rb"))
        if not (data.seekable() and data.tell() == 0):
            pipe, data = data, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, data)
        data.seek(0)
        start = data.read(4)
        if start == tables.OLD_OFFICE:
            raise BadFile(path, "is an .xls workbook, or one with a password. Save it as .xlsx or CSV.")
        if start == tables.ZIP and not workbooks:
            raise BadFile(path, "is a workbook or a zip archive, and must be text, plain or gzip.")
        if convert := {tables.PARQUET: tables.parquet_lines, tables.ZIP: tables.workbook_lines}.get(start):
            table, data = data, stack.enter_context(tempfile.TemporaryFile())
            try:
                data.writelines(line.encode() for line in convert(table))
            except ValueError as error:
                raise BadFile(path, str(error)) from None
        yield TextFile(path, data)


def lines(path: str | Path | TextFile) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    with nullcontext(path) if isinstance(path, TextFile) else opened(path) as file:
        for number, line in enumerate(file.lines(), 1):
            if text := line.strip():
                yield number, text


def json_object(line: str | bytes) -> dict[str, Any]:
    """Raises a `ValueError` that quotes nothing of the line."""
    try:
        record = from_json(line)
    except ValueError as error:
        text = line if isinstance(line, str) else line.decode(errors="surrogateescape")
        whole = _CUT_ESCAPE.sub(lambda escape: escape[1] or "\ufffd", _CUT_BYTES.sub("\ufffd", text))
        try:
            record = from_json(whole.encode(errors="surrogateescape"))
        except ValueError:
            raise ValueError(f"is not valid JSON ({str(error).replace('line 1 column', 'column')})") from None
    if not isinstance(record, dict):
        raise ValueError("is not a JSON object")
    return record


def json_lines(path: str | Path | TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line number. The first bad line stops the reading."""
    for number, line in lines(path):
        try:
            yield number, json_object(line)
        except ValueError as error:
            raise BadFile(path, f"{error}. Each line must hold one whole object.", number) from None


def models(path: str | Path | TextFile, model: type[_Model], context: object = None) -> Iterator[_Model]:
    """Each line of a JSON Lines file as a pydantic model. The first bad line stops the reading."""
    for number, record in json_lines(path):
        try:
            yield model.model_validate(record, context=context)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            field = ".".join(map(str, first["loc"])) or "record"
            raise BadFile(path, f"{field}: {first['msg'].removeprefix('Value error, ')}", number) from None
