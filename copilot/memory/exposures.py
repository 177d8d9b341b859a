"""The record of who searched in which arm. It holds no text, no fact and no shopper id."""

import logging
import os
from pathlib import Path

from pydantic import AliasChoices, Field

from copilot.memory.rollout import Arm
from schemas.base import Shape
from schemas.events import Id, Time

_STDOUT = 1


class Exposure(Shape):
    """One search of a signed-in shopper."""

    query_id: Id
    shopper: Id = Field(validation_alias=AliasChoices("shopper", "shopperId", "shopper_id"))
    """A digest of the id, by which an analysis groups searches."""
    arm: Arm
    has_hint: bool
    """Whether memory had a hint, shown or not."""
    share: float | None = Field(None, ge=0, le=1)
    """The share of shoppers that was meant to be on."""
    at: Time | None = None


class ExposureLog:
    """JSON Lines, appended to a file that may be rotated, or else on standard output."""

    def __init__(self, path: Path | None = None) -> None:
        """Raises `OSError`, so that a bad path shows at the start."""
        self._path = path
        self._append(b"")

    def __call__(self, exposure: Exposure) -> None:
        try:
            self._append(f"{exposure.model_dump_json()}\n".encode())
        except OSError as error:
            # A full disk must not fail a search.
            logging.getLogger(__name__).warning("exposure not written: %s", error)

    def _append(self, line: bytes) -> None:
        """In one write, so that the lines of several processes do not mix."""
        if self._path is None:
            os.write(_STDOUT, line)
            return
        # Opening it anew costs less than asking whether it was rotated.
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            os.write(file, line)
        finally:
            os.close(file)
