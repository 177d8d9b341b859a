"""Where OAUTHBEARER's tokens come from."""

import re
import ssl
from asyncio import to_thread
from pathlib import Path
from time import monotonic
from urllib.parse import quote_plus

import httpx
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError
from pydantic import BaseModel, Field, ValidationError

# RFC 6750's b64token.
_TOKEN = r"^[A-Za-z0-9._~+/-]+=*$"


class NoToken(KafkaConnectionError):  # type: ignore[misc]
    """To aiokafka, a connection that has failed and is tried again. The message holds no secret."""


class TokenFile(AbstractTokenProvider):  # type: ignore[misc]
    """A token that something else keeps fresh, such as Kubernetes. It is read for each connection."""

    def __init__(self, path: Path) -> None:
        self._path = path

    async def token(self) -> str:
        try:
            token = (await to_thread(self._path.read_text, "utf-8-sig", "replace")).strip()
        except OSError as error:
            raise NoToken(f"Cannot read Kafka's token from {self._path} ({error.strerror}).") from None
        if not re.match(_TOKEN, token):
            raise NoToken(f"{self._path} must hold Kafka's token and nothing else.")
        return token


class _Grant(BaseModel):
    access_token: str = Field(pattern=_TOKEN)
    expires_in: float = 0


class ClientCredentials(AbstractTokenProvider):  # type: ignore[misc]
    """OAuth's client credentials grant. A token serves new connections for half of its life."""

    def __init__(self, url: str, client: str, secret: str, scope: str | None, authority: Path | None) -> None:
        self._url = url
        self._login = (quote_plus(client), quote_plus(secret))
        self._form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        self._authority = authority
        self._held = ("", 0.0)

    async def token(self) -> str:
        if monotonic() >= self._held[1]:
            grant = await to_thread(self._ask)
            self._held = (grant.access_token, monotonic() + grant.expires_in / 2)
        return self._held[0]

    def _ask(self) -> _Grant:
        trusted = ssl.create_default_context()
        if self._authority:
            trusted.load_verify_locations(self._authority)
        try:
            response = httpx.post(self._url, data=self._form, auth=self._login, verify=trusted)
            return _Grant.model_validate_json(response.raise_for_status().content)
        except httpx.HTTPStatusError as error:
            cause = f"status {error.response.status_code}"
        except httpx.HTTPError as error:
            cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
        except ValidationError:
            cause = "the reply holds none"
        raise NoToken(
            f"Cannot get a token for Kafka ({cause}). Check --kafka-token-url, --kafka-scope, and the "
            "client's id and secret."
        )
