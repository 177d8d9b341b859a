"""On a large catalog: the first and second start, a turn's latency beside SQLite FTS5's, and memory.

    python -m benchmarks.copilot.speed CATALOG...

Smaller catalogs are repeated, each for an equal share, until there are enough products.
FTS5 gets the words that the copilot understood, free of charge, as one query.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import click
import numpy as np

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, draw, play, rows
from benchmarks.copilot.starter import Starter
from copilot import Catalog, Copilot
from shopper_ledger.feeds.catalogs import read_catalog


class _Timed:
    def __init__(self, catalog: Catalog) -> None:
        self._copilot = Copilot(catalog)
        self.seconds: list[float] = []
        self.queries: list[str] = []

    def reset(self, session_id: str, user_profile: Any) -> None:
        self._copilot.start(session_id, simulated=True)

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        started = perf_counter()
        reply = self._copilot.turn(session_id, user_message)
        self.seconds.append(perf_counter() - started)
        self.queries.append(" ".join([reply.understood.product, *reply.understood.wishes]))
        return {
            "ask_attribute": reply.question and reply.question.attribute,
            "recommendations": [result.id for result in reply.results],
        }


def _repeated(sources: list[list[Row]], size: int) -> Iterator[Row]:
    for number in range(size):
        source = sources[number % len(sources)]
        lap, at = divmod(number // len(sources), len(source))
        yield {**source[at], "parent_asin": f"{number}-{lap}"} if lap else source[at]


def _start(file: Path) -> float:
    """Seconds for a new process to give its first reply."""
    started = perf_counter()
    command = [sys.executable, "-m", "shopper_ledger", "search", "--catalog", file]
    subprocess.run(command, input=b"lamp\n", capture_output=True, check=True)
    return perf_counter() - started


def _peak(of: int) -> float:
    return resource.getrusage(of).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


@click.command(help=__doc__)
@click.argument("catalogs", type=FILE, nargs=-1, required=True)
@click.option("--products", "size", default=100_000, show_default=True)
@click.option("--sessions", default=60, show_default=True, help="For each kind of shopper.")
def main(catalogs: tuple[Path, ...], size: int, sessions: int) -> None:
    sources = [rows(path) for path in catalogs]
    with TemporaryDirectory() as folder:
        os.environ["SHOPPER_LEDGER_INDEXES"] = folder
        file = Path(folder, "products.jsonl")
        with file.open("w", encoding="utf-8") as lines:
            lines.writelines(f"{json.dumps(row)}\n" for row in _repeated(sources, size))
        first, second = _start(file), _start(file)
        timed = _Timed(read_catalog(file))
    first_lap = min(size, min(map(len, sources)) * len(sources))
    products = {row["parent_asin"]: row for row in _repeated(sources, first_lap)}
    for seed, shopper in enumerate(("protocol", "informal")):
        play(timed, draw(products, sessions, seed), products, SHOPPERS[shopper])
    indexing, searching = _peak(resource.RUSAGE_CHILDREN), _peak(resource.RUSAGE_SELF)

    reference, seconds = Starter(_repeated(sources, size)), []
    for query in timed.queries:
        started = perf_counter()
        reference.search(query, 10)
        seconds.append(perf_counter() - started)

    ours, theirs = (np.percentile(times, [50, 95]) * 1000 for times in (timed.seconds, seconds))
    print_table(
        [f"{size:,} products, {len(seconds)} turns", "p50 ms", "p95 ms"],
        [
            ["A whole turn", *(f"{time:.1f}" for time in ours)],
            ["An FTS5 query for ten rows", *(f"{time:.1f}" for time in theirs)],
            ["Ratio", *(f"{ratio:.2f}" for ratio in ours / theirs)],
        ],
    )
    print(f"\nFirst start {first:.1f} s, in {indexing:.0f} MB. Second start {second:.1f} s.")
    print(f"Searching took {searching:.0f} MB.")


if __name__ == "__main__":
    main()
