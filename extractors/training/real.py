"""Messages that people wrote, with our model-labelled readings of them.

The messages are not ours to ship. A line of `labels.tsv` is the digest of one, then its reading in the
compact form with `START:END` for each value; both are of the message as `form.plain` gives it.
"""

import hashlib
import re
from collections.abc import Iterable

from extractors.prompted.form import plain
from extractors.training.examples import Example
from extractors.training.templates import FOLDER, read_lines

_PLACE = re.compile(r"(\d+):(\d+)")


def digest(message: str) -> str:
    """What a message is known by in `labels.tsv`."""
    return hashlib.sha256(plain(message).encode(errors="replace")).hexdigest()[:16]


def labelled(messages: Iterable[str]) -> list[Example]:
    """Those of the messages that have a label."""
    texts = {digest(message): plain(message) for message in messages}
    lines = (line.partition("\t") for line in read_lines(FOLDER / "labels.tsv"))
    return [_example(texts[key], reply) for key, _, reply in lines if key in texts]


def _example(text: str, reply: str) -> Example:
    return Example((text,), _PLACE.sub(lambda place: text[int(place[1]) : int(place[2])], f" {reply}"))
