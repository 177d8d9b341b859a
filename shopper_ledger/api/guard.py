"""Keeps other web sites out: a page in the operator's browser can reach a loopback port too."""

import re
from collections.abc import Sequence
from fnmatch import translate

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from schemas.events import MAX_EVENT_BYTES
from shopper_ledger.api.problems import Refusal, too_large

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

# A probe comes by the pod's address, and its answer tells nothing about a shopper.
_PROBES = ("/healthz", "/readyz")
_POLICY = (
    "default-src 'none'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_PAGE_POLICY = (
    f"{_POLICY}; script-src 'self'; style-src 'self'; img-src 'self'; require-trusted-types-for 'script'"
)
# Swagger UI starts from an inline script, and styles inline.
_DOCS_POLICY = (
    f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _raw_headers(policy: str) -> list[tuple[bytes, bytes]]:
    return Headers({**_HEADERS, "Content-Security-Policy": policy}).raw


_PAGE_HEADERS, _DOCS_HEADERS = _raw_headers(_PAGE_POLICY), _raw_headers(_DOCS_POLICY)


def host_name(authority: str) -> str:
    """`Shop.example:8080` is `shop.example`, and `[::1]:80` is `::1`."""
    named = re.fullmatch(r"(\[.*\]|[^:]*)(:[0-9]+)?", authority)
    return (named[1] if named else authority).strip("[]").lower()


class Guard:
    """Refuses foreign hosts, other origins and large bodies, and tells browsers what a page may do."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str]) -> None:
        self._app = app
        self._hosts = re.compile("|".join(map(translate, [*LOOPBACK_NAMES, *map(host_name, hosts)])))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                ours = _DOCS_HEADERS if scope["path"] == "/docs" else _PAGE_HEADERS
                message["headers"] = [*message.get("headers", ()), *ours]
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal.response if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # DNS rebinding makes another site same-origin with us, but leaves its own name in Host.
        if scope["path"] not in _PROBES and not self._hosts.match(host_name(host)):
            return Refusal(403, "foreign_host", "This Host is not ours. Name it with --allowed-hosts.")
        # The scheme is left out, since a proxy may have ended TLS.
        other_origin = "origin" in headers and headers["origin"].lower().partition("://")[2] != host
        # An image or a script tag sends no Origin. A link from another site to our pages is fine.
        other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if other_origin or (other_site and scope["path"].startswith("/v1/")):
            return Refusal(
                403, "foreign_origin", "Other web sites may not call this API. Call it from a server."
            )
        # FastAPI's own limit stops a chunked body well, but answers a declared length in plain text.
        return too_large() if int(headers.get("content-length", 0)) > MAX_EVENT_BYTES else None
