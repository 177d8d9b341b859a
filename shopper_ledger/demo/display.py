"""The demo's outcome for a terminal of 80 columns or more."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from schemas.private import Prompt
from schemas.profile import Ledger
from shopper_ledger.cli.views import called
from shopper_ledger.demo.outcome import Dropped, Outcome
from shopper_ledger.terminal import count, marked, safe

_KINDS = {
    "owns": "Owns",
    "shoeSize": "Shoe size",
    "clothingSize": "Clothing size",
    "size": "Other size",
    "height": "Height",
    "braSize": "Bra size",
    "ringSize": "Ring size",
    "bedSize": "Bed size",
    "skinType": "Skin",
    "hairType": "Hair",
    "diet": "Diet",
    "pet": "Pet",
    "activity": "Activity",
    "household": "Age",
    "brandLiked": "Likes",
    "brandAvoided": "Avoids",
    "prefers": "Habit",
    "gender": "Gender",
    "audience": "Audience",
    "color": "Colour",
    "budget": "Budget",
    "person": "Person",
}


def outcome_parts(outcome: Outcome) -> Iterator[RenderableType]:
    """The comparison comes last, so that it is what stays on the screen."""
    yield _panel("What one shopper typed", "default", _history(outcome))
    yield _panel("What was kept out", "yellow", _left_out(outcome))
    yield _panel("What to believe about them", "green", _comparison(outcome))
    for text in outcome.unreadable:
        yield f"The model gave no reading of: {text}"


def _panel(title: str, color: str, body: RenderableType) -> Panel:
    return Panel(body, title=Text(title, "bold"), title_align="left", border_style=color)


def _grid() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True)


def _history(outcome: Outcome) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(justify="right", style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for search in outcome.history:
        messages = Text(" → ", "dim").join(Text(safe(message), "not dim") for message in search.messages)
        grid.add_row(f"{count(search.days_ago, 'day')} ago", messages)
    return grid


def _left_out(outcome: Outcome) -> Table:
    drops = list(_drop_lines(outcome.dropped))
    prompts = [line for prompt in outcome.quarantine for line in _prompt_lines(prompt)]
    grid = _grid()
    grid.add_column("Dropped by the verifier", ratio=3, overflow="fold")
    grid.add_column("In quarantine", ratio=2, overflow="fold")
    grid.add_row(
        Group(*drops[:-1]) if drops else "Nothing: all that the model read was borne out.",
        Group(*prompts, Text("Deleted unless the shopper says to remember it.", "dim"))
        if prompts
        else "Nothing.",
    )
    return grid


def _comparison(outcome: Outcome) -> Table:
    kept = _kept(outcome.profile.ledger)
    grid = _grid()
    grid.add_column("", style="bold", no_wrap=True)
    grid.add_column("Counting every term", ratio=1, overflow="fold")
    grid.add_column("The ledger", ratio=1, overflow="fold")
    for kind, label in _KINDS.items():
        terms = sorted(outcome.counting.get(kind, {}).items(), key=lambda tally: -tally[1])
        counted = ", ".join(f"{term} ×{times}" if times > 1 else term for term, times in terms)
        if counted or kept[kind]:
            grid.add_row(label, Text(safe(counted or "-")), Text("\n").join(kept[kind] or [Text("-", "dim")]))
    grid.caption = Text("\nA candidate has no effect until a second session implies it.", "dim")
    grid.caption_justify = "left"
    return grid


def _kept(ledger: Ledger) -> dict[str, list[Text]]:
    def cell(value: str, note: str, style: str = "bold green") -> Text:
        return Text.assemble((safe(value), style), (safe(f" ({note})" if note else ""), "dim"))

    cells: dict[str, list[Text]] = defaultdict(list)
    for fact in ledger.facts:
        cells[fact.key].append(cell(fact.value, "stated" if fact.stated else count(fact.sessions, "session")))
    for fact in ledger.candidates:
        cells[fact.key].append(cell(fact.value, "candidate", "default"))
    for person in ledger.people:
        theirs = ", ".join(f"{_KINDS[fact.key].lower()} {fact.value}" for fact in person.facts)
        cells["person"].append(cell(called(person), theirs))
    cells["prefers"] += [cell(habit.value, count(habit.sessions, "session")) for habit in ledger.habits]
    cells["brandLiked"] += [cell(name, "stated") for name in ledger.brands.liked]
    cells["brandAvoided"] += [cell(name, "stated") for name in ledger.brands.avoided]
    return cells


def _drop_lines(dropped: list[Dropped]) -> Iterator[Text]:
    for text, drops in groupby(dropped, lambda drop: drop.text):
        yield Text(safe(text or ""))
        for drop in drops:
            claim = f"✗ {_KINDS.get(drop.key, drop.key).lower()} = {drop.value}"
            why = f"{' (weakened)' * drop.weakened}: {drop.reason} [{drop.rule}]"
            yield Text.assemble((safe(claim), "red"), (safe(why), "dim"))
        yield Text()


def _prompt_lines(prompt: Prompt) -> Iterator[Text]:
    for seen in prompt.evidence:
        yield marked(seen.text, seen.start, seen.end) if seen.text else Text(safe(seen.words))
    yield Text.assemble((prompt.topic, "bold yellow"), (f": until {prompt.expires_at:%Y-%m-%d}", "dim"))
    yield Text()
