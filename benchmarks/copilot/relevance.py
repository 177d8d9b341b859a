"""nDCG@10 of the copilot's first reply to real queries that people rated, beside SQLite FTS5's BM25.

    python -m benchmarks.copilot.relevance CATALOG JUDGMENTS [--part tuning]

JUDGMENTS has {"query", "relevance": {id: rating from 1 to 3}} a line. The gain is 2^(rating - 1) - 1, and an
unrated product counts as rated 1. A query's SHA-256 starts with 0 to 3 in the tuning part, and with 4 to 7 in
the unseen one. The others are not used.
"""

import hashlib
import re
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.protocol import Row, rows
from copilot import Catalog, Copilot

PARTS = {"tuning": "0123", "unseen": "4567"}


def judged(path: Path, part: str) -> list[Row]:
    return [row for row in rows(path) if hashlib.sha256(row["query"].encode()).hexdigest()[0] in PARTS[part]]


def ndcg(ids: Sequence[str], ratings: Mapping[str, float]) -> float:
    def gain(found: Sequence[float]) -> float:
        return sum((2 ** (rating - 1) - 1) / np.log2(place + 2) for place, rating in enumerate(found[:10]))

    best = gain(sorted(ratings.values(), reverse=True))
    return gain([ratings.get(id, 1) for id in ids]) / best if best else 0.0


class Bm25:
    """Titles, with the Porter stemmer. Any word of the query may match."""

    def __init__(self, products: Sequence[Row]) -> None:
        self._index = sqlite3.connect(":memory:")
        self._index.execute("CREATE VIRTUAL TABLE titles USING fts5(id UNINDEXED, title, tokenize='porter')")
        self._index.executemany("INSERT INTO titles VALUES (:parent_asin, :title)", products)

    def search(self, query: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        found = self._index.execute(
            "SELECT id FROM titles WHERE titles MATCH ? ORDER BY rank LIMIT 10", [words]
        )
        return [id for (id,) in found]


@click.command(help=__doc__)
@click.argument("catalog", type=FILE)
@click.argument("judgments", type=FILE)
@click.option("--part", type=click.Choice(list(PARTS)), default="unseen", show_default=True)
def main(catalog: Path, judgments: Path, part: str) -> None:
    copilot, bm25 = Copilot(Catalog.read(catalog)), Bm25(rows(catalog))
    scores = []
    for row in judged(judgments, part):
        copilot.start("query")
        ours = [result.id for result in copilot.turn("query", row["query"]).results]
        scores.append([ndcg(ids, row["relevance"]) for ids in (ours, bm25.search(row["query"]))])
    ours_, theirs = np.array(scores).T
    ratio = ours_.mean() / theirs.mean()
    error = (ours_ - ratio * theirs).std() / theirs.mean() / len(scores) ** 0.5
    print_table(
        ["Queries", "Copilot", "BM25", "Ratio"],
        [[len(scores), f"{ours_.mean():.3f}", f"{theirs.mean():.3f}", f"{ratio:.3f} ± {error:.3f}"]],
    )


if __name__ == "__main__":
    main()
