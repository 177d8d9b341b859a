"""A user's file of products."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from shopper_ledger.feeds.files import BadFile

if TYPE_CHECKING:
    from copilot import Catalog


def read_catalog(path: Path) -> "Catalog":
    from copilot import Catalog
    from shopper_ledger.products.formats import products

    try:
        return Catalog(products(path, datetime.now(UTC)))
    except ValueError as error:
        raise BadFile(path, f"{error}.") from None
