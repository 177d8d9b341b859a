"""Routes for search: hints for a shop's own engine, and our copilot."""

from fastapi import APIRouter, Depends

from copilot.memory.service import HintService, HintsRequest, HintsResponse
from shopper_ledger.api.access import Access
from shopper_ledger.api.access_log import log
from shopper_ledger.api.conversations import Answer, Conversations, Turn
from shopper_ledger.api.problems import documented


def routes(memory: HintService, conversations: Conversations | None, access: Access) -> APIRouter:
    router = APIRouter(tags=["Search"], dependencies=[Depends(access.reader)], responses=documented(400, 413))

    @router.post("/hints")
    async def hints(request: HintsRequest) -> HintsResponse:
        """The remembered facts that may reorder this search.

        A slow or absent Redis gives no hints, and `ledger_unavailable` in `withheld`.
        """
        response = await memory.hints(request)
        if "ledger_unavailable" in response.withheld:
            # The status is 200, so nothing else would tell on-call that memory is off.
            log.warning("searched without memory", cause="ledger_unavailable")
        return response

    if conversations:

        @router.post("/search")
        async def search(turn: Turn) -> Answer:
            """The copilot's results and question. It adds nothing to the ledger."""
            return await conversations.answer(turn)

    return router
