"""A session and the reading that it should give."""

import re
from dataclasses import dataclass

from extractors.prompted.form import TAGS, plain

_TAG = re.compile(rf"\b(?:{'|'.join(sorted(TAGS))})\b")


def fingerprint(message: str) -> str:
    """The same for two messages that differ only in case, spacing or punctuation."""
    return "".join(re.findall(r"\w", message.lower()))


@dataclass(frozen=True)
class Example:
    """A session and its reply, as `form.render` gives it."""

    messages: tuple[str, ...]
    reply: str
    template: int | None = None
    """Which template it was drawn from, if any."""

    def values(self) -> list[str]:
        """The words that follow each tag."""
        return [value.strip() for value in _TAG.split(self.reply) if value.strip()]

    def untyped(self) -> list[str]:
        """Values that the reader could never give, since it only tags typed words."""
        text = "\n".join(map(plain, self.messages))
        return [value for value in self.values() if not re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)]
