"""A quick 503 serves a search better than an answer that comes after it has given up."""

from collections.abc import Iterator
from contextlib import contextmanager

from shopper_ledger.api.problems import Refusal
from streams.telemetry import metrics


class Lane:
    """Bounds the work of one kind in progress.

    Enter it once the body has come: a caller who sends slowly must hold no place.
    """

    def __init__(self, name: str, places: int) -> None:
        self._free = places
        self._shed = metrics.API_SHED.labels(name)

    @contextmanager
    def taking(self, places: int = 1) -> Iterator[None]:
        """One free place lets any request in, or a large one would never have its turn."""
        if self._free <= 0:
            self._shed.inc()
            raise Refusal(503, "overloaded", "Too many requests are in progress, so nothing was done.")
        self._free -= places
        try:
            yield
        finally:
            self._free += places
