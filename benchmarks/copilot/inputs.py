"""The arguments and the output that the copilot's benchmarks share."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from benchmarks.copilot.protocol import draw, rows

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def inputs(main: Callable[..., None]) -> Callable[..., None]:
    """Passes `catalog`, its `products` by id, and the `sessions` to play."""

    @click.argument("catalog", type=FILE)
    @click.argument("sessions", type=FILE, required=False)
    @click.option(
        "--draw", "count", type=click.IntRange(1), help="Play this many new sessions, with other targets."
    )
    @click.option("--seed", default=1, show_default=True)
    @click.option("--popular", is_flag=True, help="Draw targets as often as they are rated.")
    @functools.wraps(main)
    def with_inputs(
        catalog: Path, sessions: Path | None, count: int | None, seed: int, popular: bool, **others: Any
    ) -> None:
        products = {row["parent_asin"]: row for row in rows(catalog)}
        given = rows(sessions) if sessions else []
        if any(session["ground_truth"]["parent_asin"] not in products for session in given):
            raise click.ClickException(f"{sessions} has targets that are not in {catalog}.")
        main(
            catalog,
            products,
            draw(products, count or 200, seed, given, popular=popular) if count or not given else given,
            **others,
        )

    return with_inputs


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
