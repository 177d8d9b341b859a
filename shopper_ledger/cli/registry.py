"""The settings of a schema registry, for the commands that read the input topic."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Self

import click
from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from shopper_ledger.cli.options import Settings, named
from shopper_ledger.cli.settings import FeedSettings

if TYPE_CHECKING:
    from shopper_ledger.feeds.registry import Registry
    from streams.agents.window import Decode


class RegistrySettings(Settings):
    """Where the input's schemas are."""

    schema_registry: str | None = Field(
        None, title="URL", description="Read Avro, Protobuf and JSON Schema records with this registry."
    )
    schema_registry_user: str | None = Field(None, title="NAME", description="Its user, or API key.")
    schema_registry_password: SecretStr | None = Field(None, description="That user's password.")
    schema_registry_ca: FilePath | None = Field(
        None, title="FILE", description="The authority (PEM) that signed the registry's certificate."
    )
    schema_registry_cert: FilePath | None = Field(
        None, title="FILE", description="Our certificate, for mutual TLS."
    )
    schema_registry_key: FilePath | None = Field(
        None, title="FILE", description="That certificate's private key."
    )

    @field_validator("schema_registry")
    @classmethod
    def _are_urls(cls, urls: str | None) -> str | None:
        if urls and not all(re.fullmatch(r"https?://[^\s@?#]+", url.strip()) for url in urls.split(",")):
            raise ValueError("must look like https://HOST:PORT. A login goes in --schema-registry-user.")
        return urls

    @model_validator(mode="after")
    def _security_is_whole(self) -> Self:
        if bool(self.schema_registry_user) != bool(self.schema_registry_password):
            both = f"{named('schema_registry_user')} and {named('schema_registry_password')}"
            raise ValueError(f"The registry's login needs both {both}.")
        if self.schema_registry_key and not self.schema_registry_cert:
            raise ValueError("--schema-registry-key needs --schema-registry-cert.")
        if (self.schema_registry_ca or self.schema_registry_cert) and "http://" in (
            self.schema_registry or ""
        ):
            raise ValueError("The registry's TLS files need an https:// URL; http:// sends all in the clear.")
        return self

    def registry(self) -> "Registry":
        """It connects on first use. The caller closes it."""
        try:
            from shopper_ledger.feeds.registry import Registry
        except ImportError:
            raise click.UsageError(
                "--schema-registry needs an extra: pip install 'shopper-ledger[registry]'."
            ) from None
        password = self.schema_registry_password
        given = {
            "url": self.schema_registry,
            "basic.auth.user.info": password and f"{self.schema_registry_user}:{password.get_secret_value()}",
            "ssl.ca.location": self.schema_registry_ca,
            "ssl.certificate.location": self.schema_registry_cert,
            "ssl.key.location": self.schema_registry_key,
        }
        try:
            return Registry({name: str(value) for name, value in given.items() if value})
        except OSError as error:
            raise click.UsageError(f"Cannot load the schema registry's TLS files: {error}") from None


class InputSettings(RegistrySettings, FeedSettings):
    """How the input topic's records become events."""

    @contextmanager
    def decoder(self, *, check: bool = False) -> Iterator["Decode"]:
        """`check` is for a command that someone waits for: it fails at once where a worker backs off."""
        if not self.schema_registry:
            yield self.feed().decode
            return
        with closing(self.registry()) as registry:
            if check:
                registry.check()
            yield registry.decoder(self.feed())
