"""How TechnicalScore changes when each part of the copilot is switched off, with its standard error.

python -m benchmarks.copilot.ablation CATALOG SESSIONS --draw 1000
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from benchmarks.copilot.inputs import inputs, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, play
from copilot import Agent, Catalog, Copilot
from copilot.dialogue.conversation import Conversation
from copilot.index.spelling import Speller
from copilot.tuning import Tuning

_SHUFFLED = property(lambda catalog: np.random.default_rng(1).permutation(vars(catalog)["typicality"]))
PARTS: dict[str, Tuning | AbstractContextManager[object]] = {
    "questions": Tuning(open_question=0, feature_question=0, narrow_question=0),
    "open questions": Tuning(open_question=0, feature_question=0),
    "narrow questions": Tuning(narrow_question=0),
    "taking wishes back": patch.object(Conversation, "_take_back", lambda *_: None),
    "mending typos": patch.object(Speller, "mend", lambda _, word: [word]),
    "the thesaurus": patch("copilot.index.thesaurus.senses", lambda _: ()),
    "the second route": Tuning(routes=(1.0,)),
    "BM25 in the score": Tuning(bm25=0),
    "meaning": Tuning(meaning=0),
    "category and audience": Tuning(category=0, audience=0),
    "coverage": Tuning(words=0, complete=0),
    "phrases": Tuning(phrase=0, whole=0),
    "prominence": Tuning(lead=0, focus=0),
    "stated lack": Tuning(lack=0),
    "unseen first": Tuning(seen=0),
    "typical on the page": Tuning(typical=0),
    "typical, but with a random draw in its place": patch.object(
        Catalog, "typicality", _SHUFFLED, create=True
    ),
    "popularity": Tuning(popularity=0),
}


@click.command(help=__doc__)
@click.option("--shoppers", type=click.Choice(list(SHOPPERS)), default="protocol", show_default=True)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, default=list(PARTS))
@inputs
def main(
    catalog: Path, products: dict[str, Row], sessions: list[Row], shoppers: str, parts: tuple[str, ...]
) -> None:
    index = Catalog.read(catalog)

    def worth(change: Tuning | AbstractContextManager[object]) -> np.ndarray:
        tuning, patched = (change, nullcontext()) if isinstance(change, Tuning) else (Tuning(), change)
        with patched:
            outcomes = play(
                Agent(Copilot(index, tuning=tuning)),
                sessions,
                products,
                SHOPPERS[shoppers],
            )
        return np.array([outcome.worth for outcome in outcomes])

    def rows() -> Iterator[list[object]]:
        whole = worth(Tuning())
        yield ["nothing", f"{whole.mean():.3f}"]
        for name in parts:
            changes = worth(PARTS[name]) - whole
            yield [name, f"{changes.mean():+.3f} ± {changes.std() / len(changes) ** 0.5:.3f}"]

    print_table(["Without", shoppers], rows())


if __name__ == "__main__":
    main()
