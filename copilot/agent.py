"""The copilot behind the interface of TikTok TechJam 2026's conversational search benchmark."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from copilot.index.catalog import Catalog
from copilot.search import Copilot


class Agent:
    def __init__(self, catalog: str | Path | Copilot) -> None:
        """Takes the path of a catalog, or a copilot that is already built."""
        self._copilot = catalog if isinstance(catalog, Copilot) else Copilot(Catalog.read(catalog))

    def reset(self, session_id: str, user_profile: Mapping[str, Any] | None) -> None:
        self._copilot.start(session_id, (user_profile or {}).get("preference_tags") or (), simulated=True)

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        """The conversation counts its own turns, so `turn` is not used."""
        reply = self._copilot.turn(session_id, user_message, limit=top_k)
        return {
            "message": reply.message,
            "ask_attribute": reply.question.attribute if reply.question else None,
            "recommendations": [{"parent_asin": result.id} for result in reply.results],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0},
        }
