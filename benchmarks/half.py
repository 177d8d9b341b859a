"""One half of a file of histories, so that misses can be studied in one and the other stays unseen.

    python -m benchmarks.half HISTORIES.jsonl unseen | shopper-ledger eval - --model compact

A history is in the studied half if the SHA-256 of its id starts with a hex digit below 8.
"""

import hashlib
import json
from pathlib import Path

import click

from shopper_ledger.feeds.files import FILE, json_lines


@click.command(help=__doc__)
@click.argument("file", type=FILE)
@click.argument("half", type=click.Choice(["studied", "unseen"]))
def main(file: Path, half: str) -> None:
    for _, history in json_lines(file):
        if (hashlib.sha256(str(history["id"]).encode()).hexdigest()[0] < "8") == (half == "studied"):
            print(json.dumps(history))


if __name__ == "__main__":
    main()
