"""What is blotted in real messages, to judge by reading, and what the search for identifiers costs.

python -m benchmarks.identifiers MESSAGES.txt
"""

from pathlib import Path
from time import process_time

import click

from language.identifiers import find
from shopper_ledger.feeds.files import FILE, lines


@click.command(help=__doc__)
@click.argument("file", type=FILE)
def main(file: Path) -> None:
    messages = [text for _, text in lines(file)]
    if not messages:
        raise click.ClickException("The file holds no messages.")
    began = process_time()
    blotted = [(text, spans) for text in messages if (spans := list(find(text)))]
    cost = (process_time() - began) / len(messages)
    for text, spans in blotted:
        print([text[start:end] for start, end in spans], text)
    print(f"{len(blotted):,} of {len(messages):,} messages are blotted, at {cost * 1e6:.1f} µs a message.")


if __name__ == "__main__":
    main()
