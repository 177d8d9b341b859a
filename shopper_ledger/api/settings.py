"""Where the server listens, and whom it lets in."""

import re
from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from shopper_ledger.cli.options import Settings, named

SHORTEST_TOKEN = 16


class ServerSettings(Settings):
    """Whatever could let another machine in needs a token."""

    host: str = Field("127.0.0.1", title="ADDRESS", description="Listen here. Off loopback it needs a token.")
    port: int = Field(8080, ge=0, le=65535, description="Listen on this port; 0 takes a free one.")
    admin_token: SecretStr | None = Field(None, description="The bearer token that may do everything.")
    read_token: SecretStr | None = Field(None, description="The one for profiles, hints and search alone.")
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        (),
        title="NAMES",
        description="The names by which clients reach us, with commas between, as in ledger,*.shop.example.",
    )

    @field_validator("admin_token", "read_token")
    @classmethod
    def _is_strong(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        # A secret that comes from a file ends in a line break, which no header can carry.
        text = token.get_secret_value().strip()
        if len(text) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", text):
            raise ValueError(
                f"must be {SHORTEST_TOKEN} or more ASCII characters, no space. Try `openssl rand -hex 24`."
            )
        return SecretStr(text)

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _are_names(cls, given: str | tuple[str, ...]) -> list[str]:
        names = re.findall(r"[^\s,;]+", given if isinstance(given, str) else ",".join(given))
        if any("/" in name for name in names):
            raise ValueError("takes host names, with no scheme or path.")
        return names

    @model_validator(mode="after")
    def _is_closed(self) -> Self:
        if self.admin_token and self.admin_token == self.read_token:
            raise ValueError("The read token must differ from the admin token.")
        # A name besides loopback's means that a proxy brings other machines to a loopback port.
        if not (self.admin_token or self.read_token) and (self.allowed_hosts or not _is_loopback(self.host)):
            raise ValueError(
                f"Other machines could read and erase ledgers. Set {named('admin_token')} or "
                f"{named('read_token')}, or leave out --host and --allowed-hosts."
            )
        return self

    @property
    def hosts(self) -> list[str]:
        return [self.host, *self.allowed_hosts]

    @property
    def tokens(self) -> list[str | None]:
        """The admin's, then the reader's."""
        return [token.get_secret_value() if token else None for token in (self.admin_token, self.read_token)]


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
