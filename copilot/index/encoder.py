"""The copilot's one copy of the compact encoder."""

from functools import cache

from extractors.compact.reader import CompactReader
from extractors.models import COMPACT


@cache
def encoder() -> CompactReader:
    """One thread, as a turn is one short pass."""
    return CompactReader(COMPACT, threads=1)
