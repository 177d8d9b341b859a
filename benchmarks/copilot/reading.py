"""How often the copilot understands each kind of message exactly, on the sample catalog.

    python -m benchmarks.copilot.reading [WORDING]...

A message is understood if the product, the wishes and the exclusions are then just what the shopper meant.
Without a file it reads the held-out wordings.
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.people import HELD_OUT, wording
from copilot import Catalog, Copilot

# The product, the wish that it opens with, the next wish, and the one that the message is about.
_CASES = [
    ("jacket", "hooded", "black", "leather"),
    ("women boots", "waterproof", "size 9", "red"),
    ("desk lamp", "dimmable", "white", "adjustable arm"),
]


def _is_understood(copilot: Copilot, kind: str, template: str, case: tuple[str, ...]) -> bool:
    product, old, kept, wish = case
    earlier = [] if kind.startswith("opening") else [f"{product}, {old}", kept]
    meant = {
        "opening": [],
        "opening_with_wish": [wish],
        "answer": [old, kept, wish],
        "change": [kept, wish],
    }.get(kind, [old, kept])
    copilot.start("c")
    for message in (*earlier, template.format(category=product, wish=wish, old=old, attribute="brand")):
        understood = copilot.turn("c", message).understood
    return (understood.product, " ".join(understood.wishes), understood.exclusions) == (
        product,
        " ".join(meant),
        [wish] if kind == "refusal" else [],
    )


@click.command(help=__doc__)
@click.argument("files", type=FILE, nargs=-1)
def main(files: tuple[Path, ...]) -> None:
    copilot = Copilot(Catalog.sample())
    found = defaultdict(list)
    for said in map(wording, files or HELD_OUT):
        for kind in ("opening", "opening_with_wish", "answer", "change", "refusal", "no_answer", "unasked"):
            found[kind] += [_is_understood(copilot, kind, one, case) for one in said[kind] for case in _CASES]
    rows = ([kind, len(right) // len(_CASES), f"{fmean(right):.0%}"] for kind, right in found.items())
    print_table(["Message", "Wordings", "Understood"], rows)


if __name__ == "__main__":
    main()
