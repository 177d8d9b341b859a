"""The rows of a CSV or TSV file of products."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from shopper_ledger.feeds.files import MAX_LINE, TextFile
from shopper_ledger.feeds.paths import folded
from shopper_ledger.products.rows import BadRow, Row

_HEADER_WITHIN = 20
# Google's TSV need not be quoted, so a cell may merely begin with a quote: "Best Dad" Mug, or "a","b".
_BEGINS_WITH_A_QUOTE = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*+"[^\t\r\n]+')
_METAFIELD = re.compile(r"product[\W_]+metafields[\W_]+shopify(?!--)[\W_]", re.IGNORECASE)

csv.field_size_limit(MAX_LINE)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def header(file: TextFile, is_known: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose names are known. A title may stand above it."""
    for number, line in enumerate(islice(file.lines(), _HEADER_WITHIN), 1):
        for delimiter in "\t,;|~":
            cells = next(csv.reader([line.rstrip(f"{delimiter} \r\n")], delimiter=delimiter), [])
            names = list(map(_name, cells))
            if is_known(names):
                return Header(number, delimiter, names)
    return None


def rows(file: TextFile, header: Header) -> Iterator[Row]:
    first = header.line + 1

    def lines() -> Iterator[str]:
        for number, line in enumerate(islice(file.lines(), header.line, None), header.line + 1):
            is_tabbed = header.delimiter == "\t" and number == first
            yield _BEGINS_WITH_A_QUOTE.sub(_quoted, line) if is_tabbed else line

    reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = len(header.names)
    try:
        for cells in reader:
            line, first = first, header.line + reader.line_num + 1
            if any(map(str.strip, cells[width:])):
                cause = f"has more cells than the header's {width}. Quote text that holds the separator."
                raise BadRow(line, cause)
            row = Row(line, {})
            for name, cell in zip(header.names, map(str.strip, cells), strict=False):
                if cell:
                    row.cells.setdefault(name, []).append(cell)
            # Joined exports repeat their header.
            if row.cells and list(map(_name, cells[:2])) != header.names[:2]:
                yield row
    except csv.Error:
        raise BadRow(first, 'has a quote (") that is not closed. Close it, or write it as "".') from None


def _name(cell: str) -> str:
    """Folded, but for one of Shopify's standard metafields, which gives its label and a colon: "Fabric:"."""
    label, *metafield = _METAFIELD.split(cell)
    return f"{label.strip(' (（_')}:" if metafield else folded(cell.strip().removeprefix("g:"))


def _quoted(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'
