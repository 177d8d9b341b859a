"""Fits the ranking weights: those under which each turn's target is likeliest among its rivals.

    python -m benchmarks.copilot.fit CATALOG SESSIONS [CATALOG SESSIONS]...

It plays drawn sessions, and leaves out the targets of SESSIONS.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.copilot.inputs import FILE, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, draw, play, rows
from copilot import Agent, Catalog, Copilot
from copilot.dialogue.conversation import Conversation
from copilot.ranking.order import Ranking
from copilot.tuning import Tuning

_RIVALS, _PENALTY = 150, 0.5
# Targets are drawn evenly, so this does not say which is the target. It is set by the ablation.
_UNFITTED = {"popularity"}


class _Recording(Copilot):
    """Keeps each signal's lead over the target, for the best candidates of each turn."""

    target = -1

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self.turns: list[dict[str, np.ndarray]] = []

    def _ranking(self, state: Conversation) -> Ranking:
        ranking = super()._ranking(state)
        for place in np.flatnonzero(ranking.rows[:_RIVALS] == self.target) if state.wishes else ():
            self.turns.append({name: at[:_RIVALS] - at[place] for name, at in ranking.signals.items()})
        return ranking


def _turns(path: Path, given: list[Row], count: int) -> Iterator[dict[str, np.ndarray]]:
    products = {row["parent_asin"]: row for row in rows(path)}
    copilot = _Recording(Catalog.read(path))
    for seed, name in enumerate(("protocol", "informal")):
        # Before a change of mind, a shopper describes another product than the target.
        for session in draw(products, count, 100 + seed, given):
            if session["scenario_type"] != "intent_override":
                copilot.target = copilot.catalog.ids.index(session["ground_truth"]["parent_asin"])
                play(Agent(copilot), [session], products, SHOPPERS[name])
    yield from copilot.turns


def _fitted(leads: list[np.ndarray]) -> np.ndarray:
    """Newton's method on the softmax likelihood. Each of `leads` has a row a rival and a column a signal."""
    weights = np.zeros(leads[0].shape[1])
    for step in (0.5,) * 4 + (1,) * 6:
        slope, curve = _PENALTY * weights, _PENALTY * np.eye(len(weights))
        for lead in leads:
            chances = np.exp(lead @ weights - (lead @ weights).max())
            chances /= chances.sum()
            mean = chances @ lead
            slope, curve = slope + mean, curve + (lead.T * chances) @ lead - np.outer(mean, mean)
        weights = weights - step * np.linalg.solve(curve, slope)
    return weights


@click.command(help=__doc__)
@click.argument("files", type=FILE, nargs=-1, required=True)
@click.option("--draw", "count", default=1_000, show_default=True, help="For each catalog and shopper.")
def main(files: tuple[Path, ...], count: int) -> None:
    if len(files) % 2:
        raise click.UsageError("Give each catalog with its sessions.")
    pairs = zip(files[::2], files[1::2], strict=True)
    turns = [turn for catalog, sessions in pairs for turn in _turns(catalog, rows(sessions), count)]
    names = sorted({name for turn in turns for name in turn} - _UNFITTED)
    leads = [np.column_stack([turn.get(name, 0 * turn["bm25"]) for name in names]) for turn in turns]
    fitted = zip(names, _fitted(leads), strict=True)
    print_table(["Signal", "Fitted", "In use"], ([n, f"{w:.1f}", getattr(Tuning(), n)] for n, w in fitted))


if __name__ == "__main__":
    main()
