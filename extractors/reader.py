"""What every reader offers, and the two ways in which a read can fail."""

from collections.abc import Sequence
from typing import Protocol

from schemas.reading import Reading

Session = Sequence[str]
"""The shopper's messages, oldest first."""


class ModelUnavailable(Exception):
    """The model cannot be had, or does not answer. Retry later: no session is at fault."""


class Unreadable(Exception):
    """This session got no whole reading. It counts against the session; the text is not in the message."""


class Reader(Protocol):
    """Fills in the form. Blocking, and for one thread at a time."""

    @property
    def name(self) -> str:
        """The model and its version, as recorded with each reading."""

    @property
    def gpu_layers(self) -> int:
        """How many layers run on a GPU of this process."""

    @property
    def tokens(self) -> tuple[int, int]:
        """Prompt and reply tokens processed so far."""

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        """One result a session, in order. Raises `ModelUnavailable`."""

    def close(self) -> None:
        """Free the model."""
