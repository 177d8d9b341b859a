"""Where the server listens, whom it lets in, and what it serves."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, FilePath, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from copilot.memory.rollout import Rollout
from extractors.cores import default_threads
from shopper_ledger.cli.options import Settings, named

SHORTEST_TOKEN = 16
IN_FLIGHT = 512
# Each takes about 130 MB.
_MOST_PROCESSES = 4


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


class HintSettings(Settings):
    """Whose searches get hints."""

    memory: str = Field(
        "off", title="MODE", description="Whose searches get hints: off, shadow, on, or a share such as 10%."
    )
    exposures: Path | None = Field(
        None, title="FILE", description="Append the log for `experiment` here, in place of standard output."
    )
    hints_timeout: float = Field(
        0.1, gt=0, le=60, title="SECONDS", description="Wait so long for Redis, then search without memory."
    )

    @field_validator("memory")
    @classmethod
    def _is_rollout(cls, memory: str) -> str:
        Rollout.parse(memory)
        return memory


class ServeSettings(HintSettings):
    """What is served besides ledgers and commands, and by how many."""

    catalog: FilePath | None = Field(
        None, title="FILE", description="A Google Merchant feed, Shopify's CSV or JSON Lines, for /v1/search."
    )
    publish: bool = Field(
        False, description="Put searches from /v1/messages and the page on search.messages."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`info` logs each request. No level logs a shopper's id or words."
    )
    processes: int | None = Field(
        None, ge=1, le=64, description="By default one a core, up to 4; with --catalog, one."
    )
    max_requests: int = Field(
        IN_FLIGHT,
        ge=1,
        description="Requests of one kind in progress in a process, beyond which it answers 503.",
    )
    metrics_port: int | None = Field(None, ge=1, le=65535, description="Serve /metrics on this port.")
    metrics_host: str = Field("127.0.0.1", title="ADDRESS", description="The address to serve it on.")

    @property
    def process_count(self) -> int:
        """A paused shopper's conversation lives in one process, and nothing could route to it."""
        return self.processes or (1 if self.catalog else min(default_threads(), _MOST_PROCESSES))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
