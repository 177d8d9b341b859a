"""A user's file of products."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from shopper_ledger.feeds.files import BadFile

if TYPE_CHECKING:
    from copilot import Catalog

_READERS = "shopper_ledger.products"


def read_catalog(path: Path) -> "Catalog":
    from copilot import Catalog
    from copilot.index.disk import indexed, sources
    from shopper_ledger.products.formats import products

    now = datetime.now(UTC)
    changes: list[float] = []
    try:
        return Catalog(indexed(path, lambda: products(path, now, changes), sources(_READERS), changes))
    except ValueError as error:
        raise BadFile(path, f"{error}.") from None
