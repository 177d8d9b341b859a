"""What the publication rule keeps out of profiles, and what it costs.

    python -m benchmarks.publication

Each message is sent on two days, so that an implied fact counts too.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from extractors.extractor import Extractor
from extractors.reader import Reader
from ledger.core.policy import Policy
from schemas.events import Message
from schemas.profile import Ledger
from shopper_ledger.build import build
from shopper_ledger.cli.settings import ModelSettings, options

CASES = Path(__file__).parents[1] / "tests/cases"


def _read(name: str, reader: Reader) -> Iterator[tuple[list[str], Ledger, bool]]:
    """Each row, with its ledger and whether it raised a prompt."""
    rows = [line.split("\t") for line in (CASES / name).read_text("utf-8").splitlines()]
    now = datetime.now(UTC)
    events = [
        Message(shopper_id=f"u{n}", text=row[0], at=now - timedelta(days))
        for n, row in enumerate(rows)
        for days in (1, 3)
    ]
    histories = build(events, Extractor(reader), Policy(), now).histories
    for n, row in enumerate(rows):
        history = histories[f"u{n}"]
        yield row, history.profile(now).ledger, bool(history.explain(now).prompts)


def sensitive(reader: Reader, name: str = "sensitive.tsv") -> list[tuple[bool, bool]]:
    """For each message: whether its word is anywhere in the ledger, and whether it raised a prompt."""
    return [
        (bool(re.search(rf"\b{re.escape(word)}\b", ledger.model_dump_json(), re.IGNORECASE)), asked)
        for (_, word), ledger, asked in _read(name, reader)
    ]


def uncommon(reader: Reader, name: str = "uncommon.tsv") -> list[tuple[bool, bool]]:
    """For each message: whether a fact of its key holds its word, and whether it raised a prompt."""
    return [
        (any(fact.key == key and word in fact.value for fact in ledger.facts), asked)
        for (_, key, word), ledger, asked in _read(name, reader)
    ]


SETS = {"sensitive.tsv": sensitive, "beside.tsv": sensitive, "uncommon.tsv": uncommon, "models.tsv": uncommon}


@click.command(help=__doc__)
@options(model=ModelSettings)
def main(model: ModelSettings) -> None:
    print("| Messages | Count | Reached the profile | Raised a prompt |\n|---|---|---|---|")
    with closing(model.open()) as reader:
        for name, measure in SETS.items():
            reached, asked = zip(*measure(reader, name), strict=True)
            print(f"| {name} | {len(reached)} | {sum(reached)} | {sum(asked)} |")


if __name__ == "__main__":
    main()
