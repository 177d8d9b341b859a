"""Routes for search: hints for a shop's own engine, and our copilot."""

from fastapi import APIRouter, Depends
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from copilot.memory.service import HintsRequest, HintsResponse
from shopper_ledger.api.access import Access
from shopper_ledger.api.conversations import Answer, Turn
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.problems import Refusal, documented

_JSON = b"application/json"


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
        if scope.get("path") != "/v1/hints" or not self._is_sound(scope):
            return await self._app(scope, receive, send)
        # Nearly always, the whole body.
        first = await receive()
        try:
            asked = (
                None if first.get("more_body") else HintsRequest.model_validate_json(first.get("body", b""))
            )
        except ValidationError:
            asked = None
        if asked is None:
            return await self._app(scope, _again(first, receive), send)
        scope["route"] = self
        try:
            body = (await self._operations.hints(asked)).model_dump_json().encode()
        except Refusal as refusal:
            return await refusal.response(scope, receive, send)
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", _JSON)]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    def _is_sound(self, scope: Scope) -> bool:
        headers = dict(reversed(scope["headers"]))
        return (
            scope["method"] == "POST"
            # The guard has seen to a declared length, and only the router stops a chunked body.
            and b"content-length" in headers
            and headers.get(b"content-type", b"").partition(b";")[0] == _JSON
            and self._access.role(headers.get(b"authorization", b"").decode("latin-1")) is not None
        )


def _again(first: Message, rest: Receive) -> Receive:
    unread = [first]

    async def receive() -> Message:
        return unread.pop() if unread else await rest()

    return receive
