"""The record of who searched in which arm. It holds no text, no fact and no shopper id."""

import logging
import sys
from logging.handlers import WatchedFileHandler
from pathlib import Path

from pydantic import AliasChoices, Field

from copilot.memory.rollout import Arm
from schemas.base import Shape
from schemas.events import Id, Time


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
        self._handler = (
            WatchedFileHandler(path, encoding="utf-8") if path else logging.StreamHandler(sys.stdout)
        )

    def __call__(self, exposure: Exposure) -> None:
        record = logging.makeLogRecord({"msg": exposure.model_dump_json()})
        try:
            self._handler.handle(record)
        except OSError:
            # A full disk is reported on stderr, and must not fail a search. Nor must a failed reopening.
            self._handler.handleError(record)

    def close(self) -> None:
        self._handler.close()
