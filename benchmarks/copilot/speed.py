"""A turn's latency beside three plain SQLite FTS5 queries, and the copilot's memory, on a large catalog.

    python -m benchmarks.copilot.speed CATALOG...

Smaller catalogs are repeated, each for an equal share, until there are enough products.
FTS5 gets the words that the copilot understood, free of charge: product and wishes, wishes, and product.
"""

import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, draw, play, rows
from benchmarks.copilot.starter import Starter
from copilot import Catalog, Copilot, Product


class _Timed:
    def __init__(self, catalog: Catalog) -> None:
        self._copilot = Copilot(catalog)
        self.seconds: list[float] = []
        self.queries: list[tuple[str, str]] = []

    def reset(self, session_id: str, user_profile: Any) -> None:
        self._copilot.start(session_id, simulated=True)

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        started = perf_counter()
        reply = self._copilot.turn(session_id, user_message)
        self.seconds.append(perf_counter() - started)
        self.queries.append((reply.understood.product, " ".join(reply.understood.wishes)))
        return {
            "ask_attribute": reply.question and reply.question.attribute,
            "recommendations": [result.id for result in reply.results],
        }


def _repeated(sources: list[list[Row]], size: int) -> Iterator[Row]:
    for number in range(size):
        source = sources[number % len(sources)]
        lap, at = divmod(number // len(sources), len(source))
        yield {**source[at], "parent_asin": f"{number}-{lap}"} if lap else source[at]


@click.command(help=__doc__)
@click.argument("catalogs", type=FILE, nargs=-1, required=True)
@click.option("--products", "size", default=50_000, show_default=True)
@click.option("--sessions", default=60, show_default=True, help="For each kind of shopper.")
def main(catalogs: tuple[Path, ...], size: int, sessions: int) -> None:
    sources = [rows(path) for path in catalogs]
    started = perf_counter()
    timed = _Timed(Catalog(map(Product.model_validate, _repeated(sources, size))))
    indexing = perf_counter() - started
    first_lap = min(size, min(map(len, sources)) * len(sources))
    products = {row["parent_asin"]: row for row in _repeated(sources, first_lap)}
    for seed, shopper in enumerate(("protocol", "informal")):
        play(timed, draw(products, sessions, seed), products, SHOPPERS[shopper])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )

    reference, seconds = Starter(_repeated(sources, size)), []
    for product, wishes in timed.queries:
        started = perf_counter()
        for query in (f"{product} {wishes}", wishes, product):
            reference.search(query, 300)
        seconds.append(perf_counter() - started)

    ours, theirs = (np.percentile(times, [50, 95]) * 1000 for times in (timed.seconds, seconds))
    print_table(
        [f"{size:,} products, {len(seconds)} turns", "p50 ms", "p95 ms"],
        [
            ["A whole turn", *(f"{time:.1f}" for time in ours)],
            ["Three FTS5 queries of 300 rows", *(f"{time:.1f}" for time in theirs)],
            ["Ratio", *(f"{ratio:.2f}" for ratio in ours / theirs)],
        ],
    )
    print(f"\nIndexing took {indexing:.0f} s. The process peaked at {peak:.0f} MB before FTS5 was built.")


if __name__ == "__main__":
    main()
