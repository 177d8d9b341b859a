"""Who looked at a shopper's own words, or changed their ledger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ledger.core.ids import digest
from streams.telemetry.logs import logger

_NAME = "streams.audit"
_log = logger(_NAME)


class Caller(NamedTuple):
    token: Literal["admin", "read", "none"]
    """Which kind, never the token itself."""
    address: str | None = None
    actor: str | None = None
    """The person or service that the caller says it acts for."""
    via: Literal["http", "mcp"] = "http"


def keep_at_any_level() -> None:
    """Whoever quiets the request lines does not mean these."""
    logging.getLogger(_NAME).setLevel(logging.INFO)


@contextmanager
def audited(action: str, shopper_id: str, caller: Caller, *, when: bool = True) -> Iterator[None]:
    """One line as the block ends, however it does. A command that failed may still have been kept."""
    outcome = "failed"
    try:
        yield
        outcome = "done"
    finally:
        if when:
            shopper = digest("audit", shopper_id)
            _log.info("audit", action=action, outcome=outcome, shopper=shopper, **caller._asdict())
