"""Who may ask for what."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from secrets import compare_digest
from typing import Annotated, Literal

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from shopper_ledger.api.problems import Refusal
from shopper_ledger.api.watch.audit import Caller

Role = Literal["admin", "read"]

_Documented = Annotated[
    object,
    Depends(HTTPBearer(scheme_name="token", description="The admin or the read token.", auto_error=False)),
]
_LONGEST_ACTOR = 200


@dataclass(frozen=True)
class Access:
    """With neither token, everyone is the admin. With only a read token, nobody is."""

    admin_token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)

    @property
    def has_admin(self) -> bool:
        return bool(self.admin_token or not self.read_token)

    async def reader(self, request: Request, _: _Documented = None) -> Role:
        """For what a search service may know."""
        if role := self.role(request.headers.get("authorization")):
            return role
        raise Refusal(401, "token_needed", "Send a valid token, as Authorization: Bearer TOKEN.")

    async def admin(self, request: Request, _: _Documented = None) -> None:
        """For a shopper's own words, and for all that changes a ledger."""
        if await self.reader(request) != "admin":
            raise Refusal(403, "admin_only", "This needs the admin token.")

    def role(self, authorization: str | None) -> Role | None:
        if not self._digests:
            return "admin"
        # Digests, so that the time taken does not tell the token's length either.
        sent = _digest(bearer(authorization))
        return next((role for role, digest in self._digests.items() if compare_digest(sent, digest)), None)

    def caller(self, request: Request) -> Caller:
        token = self.named(self.role(request.headers.get("authorization")))
        actor = request.headers.get("x-actor", "")[:_LONGEST_ACTOR]
        return Caller(token, request.client.host if request.client else None, actor or None)

    def named(self, role: Role | None) -> Role | Literal["none"]:
        """The token that gave this role."""
        return role if role and self._digests else "none"

    @cached_property
    def signing_keys(self) -> dict[Role, bytes]:
        """For shoppers' tokens, which so end when the token that they came from is changed."""
        digests: dict[Role, bytes] = self._digests or {"admin": b""}
        return {role: sha256(b"mcp" + digest).digest() for role, digest in digests.items()}

    @cached_property
    def _digests(self) -> dict[Role, bytes]:
        tokens: dict[Role, str | None] = {"admin": self.admin_token, "read": self.read_token}
        return {role: _digest(token) for role, token in tokens.items() if token}


def bearer(authorization: str | None) -> str:
    scheme, token = get_authorization_scheme_param(authorization)
    return token if scheme.lower() == "bearer" else ""


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()
