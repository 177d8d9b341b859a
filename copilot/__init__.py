"""Search that uses the memory.

The names below load on first use: a service that only imports `copilot.memory` pays for no search index.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from copilot.agent import Agent
    from copilot.index.catalog import Catalog
    from copilot.index.product import Product
    from copilot.reply import Reply
    from copilot.search import MAX_MESSAGE, Copilot

__all__ = ["MAX_MESSAGE", "Agent", "Catalog", "Copilot", "Product", "Reply"]
_HOMES = {
    "Copilot": "search",
    "MAX_MESSAGE": "search",
    "Catalog": "index.catalog",
    "Product": "index.product",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _HOMES.get(name, name.lower())
    return getattr(import_module(f"{__name__}.{module}"), name)
