"""The protocol's baseline: one SQLite FTS5 query on the latest message, with no state and no questions."""

import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from benchmarks.copilot.protocol import Row, entries

_WEIGHTS = {"title": 6, "categories": 4, "features": 2.5, "details": 2.5, "store": 1.5, "description": 1}
_STOP = re.compile(
    "a|an|and|are|as|at|be|but|by|for|from|i|in|is|it|looking|me|my|of|on|or|please|some|that|the|this|to|"
    "want|with|would|you|."
)


class Starter:
    def __init__(self, products: Iterable[Row]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute(
            f"CREATE VIRTUAL TABLE products USING fts5(id UNINDEXED, {', '.join(_WEIGHTS)}, "
            "tokenize='unicode61 remove_diacritics 2')"
        )
        self._database.executemany(
            "INSERT INTO products VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                [row["parent_asin"], *(" ".join(entries(row.get(name))) for name in _WEIGHTS)]
                for row in products
            ),
        )

    def search(self, text: str, limit: int) -> list[str]:
        words = [
            word for word in dict.fromkeys(re.findall("[a-z0-9]+", text.lower())) if not _STOP.fullmatch(word)
        ]
        if not words:
            return []
        weights = ", ".join(map(str, _WEIGHTS.values()))
        found = self._database.execute(
            f"SELECT id FROM products WHERE products MATCH ? ORDER BY bm25(products, 0, {weights}) LIMIT ?",
            (" OR ".join(f'"{word}"' for word in words[:40]), limit),
        )
        return [id_ for (id_,) in found]

    def reset(self, session_id: str, user_profile: Any) -> None:
        """It keeps no state."""

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        return {"message": "", "ask_attribute": None, "recommendations": self.search(user_message, top_k)}
