"""One lesson for the reader."""

import re
from dataclasses import dataclass

from extractors.prompted.form import STANCES, TAGS, TOPICS, plain

_TAG = re.compile(rf"\b(?:{'|'.join(sorted(TAGS))})\b")
_CLAIMS = re.compile(rf" (?:{'|'.join(['Person', *STANCES, *TOPICS])})\b.*")


@dataclass(frozen=True)
class Example:
    """A session and its reply, as `extractors.form.render` gives it."""

    messages: tuple[str, ...]
    reply: str
    template: int | None = None
    """Which template it was drawn from, if any."""

    def intents(self) -> str:
        """The start of the reply, before its facts, people and sensitive topics."""
        return _CLAIMS.sub("", self.reply)

    def values(self) -> list[str]:
        """The words that follow each tag."""
        return [value.strip() for value in _TAG.split(self.reply) if value.strip()]

    def untyped(self) -> list[str]:
        """Values that the decoder could never give, since it only copies typed words."""
        text = "\n".join(map(plain, self.messages))
        return [value for value in self.values() if not re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)]
