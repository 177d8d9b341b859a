"""The rows of an export, in JSON Lines or CSV, whatever its name ends in."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from schemas.events import MAX_EVENT_BYTES
from shopper_ledger.feeds.feed import TOO_LARGE, Feed
from shopper_ledger.feeds.files import MAX_LINE, BadFile, TextFile, json_object
from shopper_ledger.feeds.paths import folded

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_OPEN_QUOTE = 'a quote (") opens here and swallows the rows below. Close it, or write it as "".'

Row = tuple[int, dict[str, Any] | str]
"""A line number, with that row's values or the reason why it has none."""

# The default is far less than a line may have, and would refuse a row before any filter has seen it.
csv.field_size_limit(MAX_LINE)


class Oversize(dict[str, Any]):
    """The values of a row that is too large for a message. A filter may yet leave it out."""


@dataclass(frozen=True)
class Header:
    """A CSV file's column names, and the line that they are on."""

    line: int
    delimiter: str
    columns: list[str]
    titled: bool


def find_header(file: TextFile, feed: Feed) -> Header | None:
    """None for JSON Lines. The header is the first line that names the columns that the feed reads."""
    top = list(islice(((n, line) for n, line in enumerate(file.lines(), 1) if line.strip()), _HEADER_WITHIN))
    if not top:
        raise BadFile(file.name, "is empty.")
    start = "".join(top[0][1].split())
    if start in ("{", "[") or start.startswith("[{"):
        cause = "is a JSON document, not JSON Lines. `jq -c '.[]'` puts an array's objects one on a line."
        raise BadFile(file.name, cause)
    if start.startswith("{"):
        return None
    headers = [
        Header(number, delimiter, _columns(line, delimiter), titled=number > top[0][0])
        for number, line in top
        for delimiter in _DELIMITERS
    ]
    known = {path.name for path in feed.paths.values()}
    # A title row may hold one of the names by chance, so the line that holds most of them wins.
    best = max(headers, key=lambda header: len(known.intersection(map(folded, header.columns))))
    used = [name for name in map(folded, best.columns) if name in known]
    if len(used) < 2 and any(line.lstrip().startswith("{") for _, line in top):
        return None
    if len(used) != len(set(used)):
        twice = next(column for column in best.columns if used.count(folded(column)) > 1)
        raise BadFile(file.name, f"has two columns named {twice}. Remove or rename one.", best.line)
    return best if used else max(headers, key=lambda header: (len(header.columns) > 2, -header.line))


def json_rows(file: TextFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if not (line := line.strip()):
            continue
        oversize = len(line.encode()) > MAX_EVENT_BYTES
        try:
            yield number, Oversize(json_object(line)) if oversize else json_object(line)
        except ValueError as error:
            yield number, TOO_LARGE if oversize else str(error)


def csv_rows(file: TextFile, header: Header) -> Iterator[Row]:
    reader = _reader(islice(file.lines(), header.line, None), header.delimiter, strict=True)
    width = len(header.columns)
    time_cell = re.compile(rf"[\n{header.delimiter}](\d+[-/.]\d+[-/.]\d+[T ]\d+:|\d{{10}})")
    while True:
        number = header.line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if header.line + reader.line_num > number:
                raise BadFile(file.name, _OPEN_QUOTE, number) from None
            yield number, 'has a stray quote ("); write it as ""'
            continue
        # A later 12" can close the quote by chance, and other shoppers' rows would be this one's text.
        if any("\n" in cell and time_cell.search(cell) for cell in cells):
            raise BadFile(file.name, _OPEN_QUOTE, number)
        # Joined exports repeat their header.
        if not any(cells) or cells[:width] == header.columns:
            continue
        if any(cells[width:]):
            yield number, f"has more cells than the header's {width}; quote text that holds the separator"
        else:
            yield number, dict(zip(header.columns, cells + [""] * width, strict=False))


def _columns(line: str, delimiter: str) -> list[str]:
    """Without the nameless ones at the end, where text with an unquoted comma would spill unseen."""
    cells = next(_reader(iter([line[:MAX_EVENT_BYTES].rstrip(f"{delimiter} \r\n")]), delimiter))
    return [cell.strip() for cell in cells]


def _reader(lines: Iterator[str], delimiter: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
