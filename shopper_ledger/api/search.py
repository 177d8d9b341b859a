"""Routes for search: hints for a shop's own engine, and our copilot."""

from fastapi import APIRouter, Depends
from pydantic import Field

from copilot import MAX_MESSAGE, Reply
from schemas.base import Shape
from schemas.events import Id, OptionalId
from shopper_ledger.api.access import Access
from shopper_ledger.api.conversations import Conversations
from shopper_ledger.api.problems import documented


class Turn(Shape):
    """One message to the copilot."""

    shopper_id: OptionalId = Field(None, description="Absent for a guest, who gets no memory.")
    session_id: Id = Field(description="A new id starts a new conversation.")
    query: str = Field(max_length=MAX_MESSAGE)
    limit: int = Field(10, ge=1, le=100)


def routes(conversations: Conversations | None, access: Access) -> APIRouter:
    router = APIRouter(tags=["Search"], dependencies=[Depends(access.reader)], responses=documented(400, 413))

    if conversations:

        @router.post("/search")
        async def search(turn: Turn) -> Reply:
            """The copilot's results and question. It stores nothing in the ledger."""
            return conversations.turn(turn.shopper_id, turn.session_id, turn.query, None, turn.limit)

    return router
