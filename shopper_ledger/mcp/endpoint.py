"""`/mcp` in `serve`, and the tokens that open it.

A service's token covers every shopper, so it never goes to an assistant. It signs one for a single shopper.
"""

import asyncio
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Annotated

import jwt
from fastapi import APIRouter, Depends, Request
from pydantic import Field
from starlette.types import Receive, Scope, Send

from schemas.base import Shape
from schemas.events import ShopperId
from shopper_ledger.api.access import Access, Role, bearer
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.problems import Refusal, documented
from shopper_ledger.api.watch.audit import audited
from shopper_ledger.mcp.tools import Grant

_SIGNING = "HS256"


class TokenRequest(Shape):
    """The shopper whom your backend has signed in."""

    shopper_id: ShopperId
    seconds: int = Field(3600, ge=1, le=86_400, description="How long the token lasts.")


class ShopperToken(Shape):
    """A bearer token for `/mcp`, and for nothing else."""

    token: str
    expires_at: datetime


def routes(access: Access) -> APIRouter:
    router = APIRouter(tags=["MCP"], responses=documented(400, 413))

    @router.post("/mcp-tokens")
    async def mcp_token(
        asked: TokenRequest, request: Request, role: Annotated[Role, Depends(access.reader)]
    ) -> ShopperToken:
        """A token that gives an assistant one shopper's memory at `/mcp`, with the rights of your own."""
        if asked.shopper_id is None:
            raise Refusal(422, "invalid", "shopperId: a guest has no memory")
        caller = access.caller(request)
        expires_at = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=asked.seconds)
        claims = {"sub": asked.shopper_id, "exp": expires_at, "actor": caller.actor}
        with audited("mcp_token", asked.shopper_id, caller):
            token = jwt.encode(claims, access.signing_keys[role], _SIGNING)
        return ShopperToken(token=token, expires_at=expires_at)

    return router


class Endpoint:
    name = "mcp"

    def __init__(self, operations: Operations, access: Access, *, publish: bool) -> None:
        self._operations, self._access, self._publish = operations, access, publish

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The request log names the route, which FastAPI notes only for its own kind.
        scope["route"] = self
        grant = self._grant(Request(scope))
        # On first use and in a thread: neither a start nor hints can spare the second that the SDK takes.
        server = await asyncio.to_thread(import_module, "shopper_ledger.mcp.server")
        await server.answer_request(grant, scope, receive, send)

    def _grant(self, request: Request) -> Grant:
        token = bearer(request.headers.get("authorization"))
        for role, key in self._access.signing_keys.items():
            try:
                claims = jwt.decode(token, key, [_SIGNING], {"require": ["sub", "exp"]})
            except jwt.InvalidTokenError:
                continue
            caller = self._access.caller(request)._replace(
                token=self._access.named(role), actor=claims.get("actor"), via="mcp"
            )
            writes = role == "admin"
            return Grant(self._operations, claims["sub"], caller, writes, writes and self._publish)
        raise Refusal(401, "token_needed", "Send an unexpired shopper's token, from POST /v1/mcp-tokens.")
