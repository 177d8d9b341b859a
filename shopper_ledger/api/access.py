"""Who may ask for what."""

from dataclasses import dataclass, field
from hashlib import sha256
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from shopper_ledger.api.problems import Refusal

_Bearer = Annotated[
    HTTPAuthorizationCredentials | None,
    Depends(HTTPBearer(scheme_name="token", description="The admin or the read token.", auto_error=False)),
]


@dataclass(frozen=True)
class Access:
    """With neither token, everyone is the admin. With only a read token, nobody is."""

    admin_token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)

    async def reader(self, bearer: _Bearer) -> None:
        """For what a search service may know."""
        if not (self._is_admin(bearer) or _matches(bearer, self.read_token)):
            raise Refusal(401, "token_needed", "Send a valid token, as Authorization: Bearer TOKEN.")

    async def admin(self, bearer: _Bearer) -> None:
        """For a shopper's own words, and for all that changes a ledger."""
        await self.reader(bearer)
        if not self._is_admin(bearer):
            raise Refusal(403, "admin_only", "This needs the admin token.")

    def _is_admin(self, bearer: HTTPAuthorizationCredentials | None) -> bool:
        return not (self.admin_token or self.read_token) or _matches(bearer, self.admin_token)


def _matches(bearer: HTTPAuthorizationCredentials | None, token: str | None) -> bool:
    if not (bearer and token):
        return False
    # Digests, so that the time taken does not tell the token's length either.
    return compare_digest(sha256(bearer.credentials.encode()).digest(), sha256(token.encode()).digest())
