"""Routes for search: hints for a shop's own engine, and our copilot."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from copilot.memory.service import HintsRequest, HintsResponse
from shopper_ledger.api.access import Access
from shopper_ledger.api.conversations import Answer, Turn
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.problems import Refusal, documented

_JSON = "application/json"


def routes(operations: Operations, access: Access, *, copilot: bool) -> APIRouter:
    router = APIRouter(
        tags=["Search"], dependencies=[Depends(access.reader)], responses=documented(400, 413, 503)
    )

    @router.post("/hints")
    async def hints(request: HintsRequest) -> HintsResponse:
        """The remembered facts that may reorder this search.

        A slow or absent Redis gives no hints, and `ledger_unavailable` in `withheld`.
        After a 503, search without them.
        """
        return await operations.hints(request)

    if copilot:

        @router.post("/search")
        async def search(turn: Turn) -> Answer:
            """The copilot's results and question. It adds nothing to the ledger."""
            return await operations.search(turn)

    return router


class HintsShortcut:
    """Spares a sound request for hints FastAPI's routing and solving, which cost more than the hints do.

    Any other goes the usual way, and so gets the usual errors.
    """

    name = "hints"
    """It stands in for that route in logs and metrics."""

    def __init__(self, app: ASGIApp, operations: Operations, access: Access) -> None:
        self._app, self._operations, self._access = app, operations, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != "/v1/hints" or not self._is_sound(request := Request(scope, receive)):
            return await self._app(scope, receive, send)
        try:
            body = await request.body()
            asked = HintsRequest.model_validate_json(body)
        except ClientDisconnect:
            return None
        except ValidationError:
            return await self._app(scope, _again(body), send)
        scope["route"] = self
        try:
            response = Response((await self._operations.hints(asked)).model_dump_json(), media_type=_JSON)
        except Refusal as refusal:
            response = refusal.response
        return await response(scope, receive, send)

    def _is_sound(self, request: Request) -> bool:
        headers = request.headers
        return (
            request.method == "POST"
            # The guard has seen to a declared length, and only the router stops a chunked body.
            and "content-length" in headers
            and headers.get("content-type", "").partition(";")[0] == _JSON
            and self._access.role(request) is not None
        )


def _again(body: bytes) -> Receive:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return receive
