"""The template language: `message // next message => reply`.

`(a|b|)` picks one alternative. `{slot}` draws a line of `slots/slot.txt`, and keeps that value
throughout the template; `{slot2}` is another value from the same file.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from extractors.prompted.form import plain
from extractors.training.examples import Example

FOLDER = Path(__file__).parent
Slots = Mapping[str, Sequence[str]]

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_SLOT = re.compile(r"\{([a-z_]+)(\d?)\}")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.?!](?: |$))")


def read_lines(path: Path) -> list[str]:
    """The lines of a data file, without comments and blank lines."""
    lines = (line.strip() for line in path.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def load_slots() -> dict[str, list[str]]:
    """Each slot's lines. A line may itself hold alternatives and slots; a repeated one is drawn more."""
    return {path.stem: read_lines(path) for path in sorted((FOLDER / "slots").glob("*.txt"))}


def expand(pattern: str, slots: Slots, random: Random) -> str:
    """Resolve alternatives and slots, each slot afresh."""
    return _SLOT.sub(
        lambda found: expand(random.choice(slots[found[1]]), slots, random), _choose(pattern, random)
    )


def _choose(pattern: str, random: Random) -> str:
    return _CHOICE.sub(lambda found: random.choice(found[1].split("|")), pattern)


@dataclass(frozen=True)
class Template:
    """One line of `templates/KIND.txt`."""

    kind: str
    line: str

    def fill(self, slots: Slots, random: Random) -> Example:
        """One of the sessions that this line stands for."""
        drawn: dict[tuple[str, str], str] = {}

        def value(found: re.Match[str]) -> str:
            name, number = found.groups()
            if (name, number) not in drawn:
                _draw("device" if name == "acc" else name, number, drawn, slots, random)
            return drawn[name, number]

        session, reply = _SLOT.sub(value, _choose(self.line, random)).split("=>")
        messages = (_SPACE_BEFORE_STOP.sub("", plain(message)) for message in session.split(" // "))
        # In "my wifes pixel" the typed word, and so the person, is "wifes".
        typed = set(re.findall(r"[\w-]+", session))
        words = (f"{word}s" if word not in typed and f"{word}s" in typed else word for word in reply.split())
        return Example(tuple(filter(None, messages)), "".join(f" {word}" for word in words))


def _draw(name: str, number: str, drawn: dict[tuple[str, str], str], slots: Slots, random: Random) -> None:
    while True:
        value, _, accessory = expand(f"{{{name}}}", slots, random).partition(" => ")
        if value not in drawn.values():
            break
    drawn[name, number] = value
    if accessory:
        drawn["acc", number] = accessory


def load_templates() -> list[Template]:
    """Every template, in a fixed order."""
    paths = sorted((FOLDER / "templates").glob("*.txt"))
    return [Template(path.stem, line) for path in paths for line in read_lines(path)]
