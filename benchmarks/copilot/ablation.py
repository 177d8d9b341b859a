"""TechnicalScore with each part of the copilot switched off in turn.

python -m benchmarks.copilot.ablation CATALOG SESSIONS --draw 400
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.copilot.inputs import inputs, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, play, score
from copilot import Agent, Catalog, Copilot
from copilot.conversation import Conversation
from copilot.spelling import Speller
from copilot.tuning import Tuning

PARTS: dict[str, Tuning | AbstractContextManager[object]] = {
    "nothing": Tuning(),
    "questions": Tuning(open_question=0, feature_question=0, narrow_question=0),
    "open questions": Tuning(open_question=0, feature_question=0),
    "narrow questions": Tuning(narrow_question=0),
    "taking wishes back": patch.object(Conversation, "_take_back", lambda *_: None),
    "mending typos": patch.object(Speller, "mend", lambda _, word: [word]),
    "near synonyms": Tuning(synonym=0),
    "two of the three routes": Tuning(routes=(1.0,)),
    "agreement of routes": Tuning(agreement=0),
    "category": Tuning(category=0),
    "coverage": Tuning(coverage=0, complete=0),
    "phrases": Tuning(phrase=0, whole=0),
    "listing length": Tuning(length=0),
    "unseen first": Tuning(seen=0),
    "popularity": Tuning(popularity=0),
}


@click.command(help=__doc__)
@click.option("--shoppers", type=click.Choice(list(SHOPPERS)), multiple=True, default=list(SHOPPERS))
@inputs
def main(catalog: Path, products: dict[str, Row], sessions: list[Row], shoppers: tuple[str, ...]) -> None:
    index = Catalog.read(catalog)

    def rows() -> Iterator[list[object]]:
        for name, change in PARTS.items():
            tuning, patched = (change, nullcontext()) if isinstance(change, Tuning) else (Tuning(), change)
            agent = Agent(Copilot(index, tuning=tuning))
            with patched:
                scores = [score(play(agent, sessions, products, SHOPPERS[shopper])) for shopper in shoppers]
            yield [name, *(f"{found.technical:.3f}" for found in scores)]

    print_table(["Without", *shoppers], rows())


if __name__ == "__main__":
    main()
