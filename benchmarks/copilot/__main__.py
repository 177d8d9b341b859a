"""TechnicalScore of the copilot and of the BM25 starter, for each kind of shopper.

    python -m benchmarks.copilot CATALOG SESSIONS

Both files are JSON Lines, plain or gzipped. The scores are the same on any machine.
"""

from pathlib import Path

import click

from benchmarks.copilot.inputs import inputs, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, Searcher, play, score
from benchmarks.copilot.starter import Starter
from copilot import Agent


@click.command(help=__doc__)
@inputs
def main(catalog: Path, products: dict[str, Row], sessions: list[Row]) -> None:
    agents: dict[str, Searcher] = {"copilot": Agent(catalog), "BM25 starter": Starter(products.values())}
    runs = [("copilot", name) for name in SHOPPERS] + [("BM25 starter", "protocol")]
    rows = []
    for agent, shopper in runs:
        found = score(play(agents[agent], sessions, products, SHOPPERS[shopper]))
        rows.append(
            [
                agent,
                shopper,
                f"{found.hit_rate:.3f}",
                f"{found.mrr:.3f}",
                f"{found.mttc:.2f}",
                found.technical,
            ]
        )
    print_table(["Agent", "Shoppers", "Hit@10", "MRR", "Turns", "TechnicalScore"], rows)


if __name__ == "__main__":
    main()
