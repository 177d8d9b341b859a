"""Tells a catalog's format by its content, and reads it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from pathlib import Path

from copilot import Product
from shopper_ledger.feeds.files import BadFile, TextFile, models, opened
from shopper_ledger.products import delimited, merchant, rss, shopify
from shopper_ledger.products.rows import BadRow, Row
from shopper_ledger.products.variants import Stock, Variant, merged
from shopper_ledger.terminal import count, notice

_UNKNOWN = (
    "is no catalog: it has no JSON Lines, no XML, and no header with Google Merchant's id and title "
    "or Shopify's Handle and Title."
)


def products(path: Path, now: datetime, changes: list[float] | None = None) -> Iterator[Product]:
    """What can be ordered, at the prices of `now`. `changes` gets the later times at which a price changes.

    Raises `BadFile`.
    """
    with opened(path, workbooks=True) as file:
        try:
            yield from _read(file, merchant.Feed(now, [] if changes is None else changes))
        except BadRow as error:
            raise BadFile(path, error.cause, error.line) from None


def _read(file: TextFile, feed: merchant.Feed) -> Iterator[Product]:
    # Without the byte-order marks of UTF-8 and UTF-16, and the zeros of the latter.
    start = next(file.chunks(), b"").lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if start == b"<":
        return _offered(file, _groups(rss.items(file), merchant.group), feed.variants)
    if start in (b"", b"{", b"["):
        return models(file, Product)
    header = delimited.header(file, lambda names: shopify.is_header(names) or merchant.is_header(names))
    if header is None:
        raise BadFile(file.name, _UNKNOWN)
    rows = delimited.rows(file, header)
    if shopify.is_header(header.names):
        variants = shopify.Export(header.names).variants
        return _offered(file, _groups(rows, shopify.group), variants)
    return _offered(file, _groups(map(merchant.unpacked, rows), merchant.group), feed.variants)


def _groups(rows: Iterable[Row], group: Callable[[Row], str]) -> Iterator[tuple[str, list[Row]]]:
    """A product's rows may lie anywhere in the file, so they are gathered in an unnamed file on disk."""
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (product, line, cells)")
        stored = ((group(row), row.line, json.dumps(row.cells)) for row in rows)
        spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", stored)
        spool.execute("CREATE INDEX products ON rows (product)")
        ordered = spool.execute(
            "SELECT product, line, cells FROM rows"
            " JOIN (SELECT product, min(rowid) AS first FROM rows GROUP BY product) USING (product)"
            " ORDER BY first, rows.rowid"
        )
        for name, found in groupby(ordered, lambda row: row[0]):
            yield name, [Row(line, json.loads(cells)) for _, line, cells in found]


def _offered(
    file: TextFile, groups: Iterable[tuple[str, list[Row]]], read: Callable[[list[Row]], list[Variant]]
) -> Iterator[Product]:
    notes: Counter[str] = Counter()
    for name, rows in groups:
        variants = read(rows)
        if not variants:
            notes["left out as not published"] += 1
        elif product := merged(name, variants):
            notes["offered with no word on stock"] += any(each.stock is Stock.UNKNOWN for each in variants)
            yield product
        else:
            notes["left out as out of stock"] += 1
    if said := [f"{count(number, 'product')} {note}" for note, number in sorted(notes.items()) if number]:
        notice(f"{file.name}: {'; '.join(said)}.")
