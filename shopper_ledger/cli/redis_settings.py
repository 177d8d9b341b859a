"""Where Redis is: one primary, a Cluster or Sentinel."""

from typing import TYPE_CHECKING, Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

import click
from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from shopper_ledger.cli.options import Settings, named

if TYPE_CHECKING:
    from ledger.store.link import Link

_SCHEMES = ("redis", "rediss", "redis+sentinel", "rediss+sentinel")
_SENTINEL_PORT = 26379


class RedisSettings(Settings):
    """Where the ledgers are."""

    redis: SecretStr | None = Field(
        None,
        title="URL",
        description="redis://HOST:PORT/DB for one primary or a Cluster, or "
        "redis+sentinel://HOST:PORT/NAME/DB; rediss for TLS. It may hold USER:PASSWORD@, and several hosts "
        "with commas between.",
    )
    redis_user: str | None = Field(None, title="NAME", description="The Redis user, if the URL has none.")
    redis_password: SecretStr | None = Field(None, description="The Redis password, if the URL has none.")
    redis_ca: FilePath | None = Field(
        None, title="FILE", description="The authority (PEM) that signed Redis's certificate."
    )
    sentinel_user: str | None = Field(None, title="NAME", description="The user for Sentinel itself.")
    sentinel_password: SecretStr | None = Field(None, description="The password for Sentinel itself.")

    @field_validator("redis")
    @classmethod
    def _is_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        try:
            hosts = _each_host(url.get_secret_value())
            parts = hosts[0]
            # A bare "/" or "#" in a password makes part of it the port, which later errors would quote.
            sound = all(host.port != 0 for host in hosts) and "@" not in "".join(parts[2:])
        except ValueError:
            sound = False
        if not sound:
            raise ValueError("is not a valid URL. Check the port; percent-encode / ? # [ ] in a password.")
        if parts.scheme == "unix":
            return url
        if parts.scheme not in _SCHEMES or not all(host.hostname for host in hosts):
            raise ValueError(
                "must look like redis://HOST:PORT, redis+sentinel://HOST:PORT/NAME or unix://PATH."
            )
        service, database = _path(parts)
        if service == "":
            raise ValueError("must name the primary, as in redis+sentinel://HOST:PORT/mymaster.")
        if not (database or "0").isdecimal():
            raise ValueError("may end only in a database number, as in redis://HOST:PORT/0.")
        return url

    @model_validator(mode="after")
    def _authority_needs_tls(self) -> Self:
        if self.redis_ca and self.redis and not self.url.lower().startswith("rediss"):
            raise ValueError("--redis-ca needs a rediss:// URL; redis:// would send all in the clear.")
        return self

    @property
    def url(self) -> str:
        """With its password, so never for a message."""
        if self.redis is None:
            raise click.UsageError(f"Say where Redis is with {named('redis')}, as in redis://localhost:6379.")
        return self.redis.get_secret_value()

    @property
    def address(self) -> str:
        """The URL without user, password or query: safe to print."""
        hosts = _each_host(self.url)
        return f"{hosts[0].scheme}://{','.join(h.netloc.rpartition('@')[2] for h in hosts)}{hosts[0].path}"

    def client(self, **overrides: Any) -> "Link":
        """It connects on first use. The caller closes it."""
        from ledger.store.link import Link

        given: dict[str, Any] = {
            "username": self.redis_user,
            "password": self.redis_password and self.redis_password.get_secret_value(),
            "ssl_ca_certs": self.redis_ca and str(self.redis_ca),
            "socket_connect_timeout": 5,
            "socket_timeout": 10,
        }
        given = {name: value for name, value in given.items() if value} | overrides
        hosts = _each_host(self.url)
        try:
            link = self._sentinel(hosts, given) if _path(hosts[0])[0] else Link(*self._clients(hosts, given))
            # The URL's query is only checked when a connection is made. This one is never opened.
            link.redis.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        except (TypeError, ValueError):
            raise click.UsageError(f"{named('redis')} has an unknown or bad option after its ?.") from None
        return link

    def _clients(self, hosts: list[SplitResult], given: dict[str, Any]) -> list[Any]:
        from redis.asyncio import Redis

        urls = [self.url] if len(hosts) == 1 else [host.geturl() for host in hosts]
        return [Redis.from_url(url, **given) for url in urls]

    def _sentinel(self, hosts: list[SplitResult], given: dict[str, Any]) -> "Link":
        from redis.asyncio import Sentinel
        from redis.asyncio.connection import parse_url

        from ledger.store.link import Link

        service, database = _path(hosts[0])
        plain = hosts[0]._replace(scheme="redis", path=f"/{database}").geturl()
        primary: dict[str, Any] = given | {
            k: v for k, v in parse_url(plain).items() if k not in ("host", "port")
        }
        primary["ssl"] = hosts[0].scheme.startswith("rediss")
        own = {name: value for name, value in primary.items() if name.startswith(("ssl", "socket_"))}
        own["username"] = self.sentinel_user
        own["password"] = self.sentinel_password and self.sentinel_password.get_secret_value()
        addresses = [(host.hostname or "", host.port or _SENTINEL_PORT) for host in hosts]
        sentinel = Sentinel(addresses, sentinel_kwargs=own, **primary)
        return Link(sentinel.master_for(service or ""), sentinel=sentinel)


def _each_host(url: str) -> list[SplitResult]:
    """One URL for each of the hosts in this one, with the same login."""
    scheme, _, rest = url.partition("://")
    end = min((rest.index(mark) for mark in "/?#" if mark in rest), default=len(rest))
    login, at, hosts = rest[:end].rpartition("@")
    return [urlsplit(f"{scheme}://{login}{at}{host}{rest[end:]}") for host in hosts.split(",")]


def _path(parts: SplitResult) -> tuple[str | None, str]:
    """The primary's name, which only Sentinel's URL has, and the database."""
    if not parts.scheme.endswith("+sentinel"):
        return None, parts.path.strip("/")
    service, _, database = parts.path.strip("/").partition("/")
    return unquote(service), database
