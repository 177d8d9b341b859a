"""How many conversations end with a fitting first result, and how many then show a refused allergen.

    python -m benchmarks.copilot.conversations CONVERSATIONS NAME=CATALOG... [--misses]

A line of CONVERSATIONS has `catalog` (a NAME), `turns`, and ids under `fits` and `never`.
"""

from collections import Counter
from pathlib import Path

import click

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.protocol import rows
from copilot import Catalog, Copilot


@click.command(help=__doc__)
@click.argument("conversations", type=FILE)
@click.argument("catalogs", nargs=-1, required=True)
@click.option("--misses", is_flag=True, help="Print each that ends badly.")
def main(conversations: Path, catalogs: tuple[str, ...], misses: bool) -> None:
    copilots = {name: Copilot(Catalog.read(path)) for name, path in (each.split("=", 1) for each in catalogs)}
    played, fitting, unsafe = Counter[str](), Counter[str](), Counter[str]()
    for row in rows(conversations):
        if not (copilot := copilots.get(name := row["catalog"])):
            continue
        copilot.start("c")
        replies = [copilot.turn("c", message) for message in row["turns"]]
        shown = [result.id for result in replies[-1].results]
        fits, safe = bool(shown) and shown[0] in row["fits"], not set(shown) & set(row["never"])
        played[name] += 1
        fitting[name] += fits
        unsafe[name] += not safe
        for message, reply in (
            zip(row["turns"], replies, strict=True) if misses and not (fits and safe) else ()
        ):
            print(f"{row['id']}: {message} -> {reply.message} {[each.title for each in reply.results[:1]]}")
    columns = ["Catalog", "Conversations", "Fitting first result", "Refused allergen in the last list"]
    print_table(columns, ([name, played[name], fitting[name], unsafe[name]] for name in played))


if __name__ == "__main__":
    main()
