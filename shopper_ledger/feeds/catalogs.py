"""A user's file of products."""

from pathlib import Path
from typing import TYPE_CHECKING

from shopper_ledger.feeds.files import BadFile, models

if TYPE_CHECKING:
    from copilot import Catalog


def read_catalog(path: Path) -> "Catalog":
    from copilot import Catalog, Product

    try:
        return Catalog(models(path, Product))
    except ValueError as error:
        raise BadFile(path, f"{error}.") from None
