"""The groups of settings that several commands share. See `options` for how a command takes one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

import click
from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    PrivateAttr,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from shopper_ledger.cli.options import Settings, named, options
from shopper_ledger.cli.redis_settings import RedisSettings
from shopper_ledger.terminal import notice

if TYPE_CHECKING:
    from extractors.reader import Reader
    from language.vocabulary import Vocabulary
    from ledger.core.policy import Policy
    from shopper_ledger.feeds.feed import Feed
    from streams.kafka.cluster import Cluster

__all__ = [
    "FeedSettings",
    "KafkaSettings",
    "ModelSettings",
    "PolicySettings",
    "RedisSettings",
    "RetentionSettings",
    "Settings",
    "VocabularySettings",
    "options",
]

_NAME = r"^[A-Za-z0-9._-]*$"


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


class KafkaSettings(Settings):
    """Where the events are."""

    kafka: str | None = Field(None, title="HOST:PORT", description="The brokers, separated by commas.")
    topic: str | None = Field(
        None, title="NAME", pattern=_NAME, description="The input topic, in place of search.messages."
    )
    topic_prefix: str = Field(
        "", title="NAME", pattern=_NAME, description="Goes before the names of our topics and groups."
    )
    group_id: str = Field("shopper-ledger", title="NAME", description="Names the consumer groups.")
    partitions: int = Field(12, ge=1, description="For the topics that we create.")
    replication: int | None = Field(
        None, ge=1, description="For the topics that we create. By default 3, if there are as many brokers."
    )
    kafka_user: str | None = Field(None, title="NAME", description="Log in with SASL as this user.")
    kafka_password: SecretStr | None = Field(None, description="The SASL password.")
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = Field(
        "PLAIN", description="The SASL mechanism."
    )
    kafka_token_url: str | None = Field(
        None,
        title="URL",
        description="OAUTHBEARER's token endpoint. The user and password are the client's id and secret.",
    )
    kafka_scope: str | None = Field(None, title="SCOPE", description="The scope to ask that endpoint for.")
    kafka_token_file: FilePath | None = Field(
        None, title="FILE", description="Take OAUTHBEARER's token from this file, anew for each connection."
    )
    kafka_tls: bool | None = Field(
        None, description="Use TLS. It is on where a user or a certificate file is given."
    )
    kafka_ca: FilePath | None = Field(
        None, title="FILE", description="The authority (PEM) that signed the brokers' certificates."
    )
    kafka_cert: FilePath | None = Field(None, title="FILE", description="Our certificate, for mutual TLS.")
    kafka_key: FilePath | None = Field(None, title="FILE", description="That certificate's private key.")

    @field_validator("kafka")
    @classmethod
    def _are_brokers(cls, brokers: str | None) -> str | None:
        # This also keeps out "user:password@host", since errors quote the brokers.
        for broker in brokers.strip(", ").split(",") if brokers else ():
            parts = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::([0-9]{1,5}))?", broker.strip())
            if not parts or int(parts[1] or 0) > 65535:
                raise ValueError("must look like HOST:PORT or HOST:PORT,HOST:PORT, with no scheme or login.")
        return brokers

    @model_validator(mode="after")
    def _security_is_whole(self) -> Self:
        if bool(self.kafka_user) != bool(self.kafka_password):
            raise ValueError(f"SASL needs both {named('kafka_user')} and {named('kafka_password')}.")
        if self.kafka_key and not self.kafka_cert:
            raise ValueError("--kafka-key needs --kafka-cert.")
        if self.kafka_tls is False and (self.kafka_ca or self.kafka_cert):
            raise ValueError("--kafka-ca and --kafka-cert have no use with --no-kafka-tls.")
        return self

    @model_validator(mode="after")
    def _token_has_one_source(self) -> Self:
        sources = bool(self.kafka_token_url) + bool(self.kafka_token_file)
        if sources != (self.kafka_mechanism == "OAUTHBEARER"):
            raise ValueError(
                "--kafka-mechanism OAUTHBEARER goes with one of --kafka-token-url and --kafka-token-file."
            )
        if self.kafka_token_file and self.kafka_user:
            raise ValueError("--kafka-user has no use with --kafka-token-file.")
        if self.kafka_scope and not self.kafka_token_url:
            raise ValueError("--kafka-scope needs --kafka-token-url.")
        if self.kafka_token_url:
            if not self.kafka_user:
                raise ValueError("--kafka-token-url needs the client's id and secret as user and password.")
            try:
                url = HttpUrl(self.kafka_token_url)
            except ValueError:
                raise ValueError("--kafka-token-url must look like https://HOST/PATH.") from None
            local = url.host in ("localhost", "127.0.0.1", "[::1]")
            if url.scheme != "https" and not local and self.kafka_tls is not False:
                raise ValueError("--kafka-token-url needs https://, or the secret would go in the clear.")
        return self

    def cluster(self) -> "Cluster":
        from streams.kafka.cluster import Cluster

        if not self.kafka:
            raise click.UsageError(f"Say where Kafka is with {named('kafka')}, as in localhost:9092.")
        return Cluster(
            brokers=self.kafka,
            topic_prefix=self.topic_prefix,
            input_topic=self.topic,
            group_id=self.group_id,
            partitions=self.partitions,
            replication=self.replication,
            sasl_mechanism=self.kafka_mechanism,
            sasl_username=self.kafka_user,
            sasl_password=_revealed(self.kafka_password),
            token_url=self.kafka_token_url,
            token_scope=self.kafka_scope,
            token_file=self.kafka_token_file,
            # A password or a token goes in the clear only where that was asked for.
            tls=bool(self.kafka_user or self.kafka_token_file) if self.kafka_tls is None else self.kafka_tls,
            tls_ca_file=self.kafka_ca,
            tls_cert_file=self.kafka_cert,
            tls_key_file=self.kafka_key,
        )


class VocabularySettings(Settings):
    """What a shop adds to the built-in kinds and keys."""

    vocabulary: Path | None = Field(
        None, title="FILE", description="The shop's own kinds and keys, in TOML. Give every process the same."
    )
    _known: "Vocabulary" = PrivateAttr()

    @model_validator(mode="after")
    def _read_vocabulary(self) -> Self:
        """Once, and at the start: the model's process gets this copy, whatever becomes of the file."""
        from language.entries import BadVocabulary
        from language.vocabulary import BUILT_IN, Vocabulary

        try:
            self._known = Vocabulary.read(self.vocabulary) if self.vocabulary else BUILT_IN
        except BadVocabulary as error:
            raise ValueError(f"{named('vocabulary')}: {error}") from None
        return self

    @property
    def known(self) -> "Vocabulary":
        return self._known


class ModelSettings(VocabularySettings):
    """Which model reads the sessions."""

    model: str | None = Field(
        None,
        title="MODEL",
        description="qwen3, compact, a GGUF path, hf:REPO:FILE, or the URL of an OpenAI-compatible server. "
        "The worker's default is qwen3; other commands take qwen3 on a GPU and compact without one.",
    )
    gpu_layers: int | None = Field(
        None, ge=-1, description="Layers to put on the GPU: -1 for all, 0 to run on the CPU."
    )
    threads: int | None = Field(None, ge=1, description="CPU threads for the model.")
    server_model: str | None = Field(None, title="NAME", description="The model to ask a server for.")
    server_key: SecretStr | None = Field(None, description="The model server's API key.")

    def open(self, default: str | None = None, *, announce: bool = True) -> "Reader":
        """Load the model, and say on stderr which it is. The caller closes it."""
        from extractors.models import open_reader

        reader = open_reader(
            self.model or default,
            gpu_layers=self.gpu_layers,
            threads=self.threads,
            server_model=self.server_model,
            server_key=_revealed(self.server_key),
            vocabulary=self.known,
        )
        if announce:
            chosen = "" if self.model or default else " (the default here; see --model)"
            notice(f"Model: {reader.name}{' on the GPU' if reader.gpu_layers else ''}{chosen}.")
        return reader


class PolicySettings(VocabularySettings):
    """What a stricter shop leaves out. Every process that writes ledgers needs the same values."""

    sensitive: Literal["ask", "drop"] = Field(
        "ask", description="Ask the shopper before remembering a sensitive topic, or drop it unasked."
    )
    keep_people: bool = Field(True, description="Remember the people that a shopper buys for.")
    opt_in: bool = Field(False, description="Store nothing until a shopper sends `resume`.")

    def policy(self) -> "Policy":
        from ledger.core.policy import Policy

        return Policy(
            sensitive=self.sensitive, keep_people=self.keep_people, opt_in=self.opt_in, vocabulary=self.known
        )


class RetentionSettings(PolicySettings):
    """How long things are held. A worker stores these in Redis, and every other process follows that."""

    fact_days: int = Field(365, ge=1, le=3650, description="Keep the evidence for a fact so long.")
    text_days: int = Field(7, ge=1, le=3650, description="Keep a message's text so long once it is read.")
    unread_text_days: int = Field(
        30, ge=1, le=3650, description="Keep a message's text at most so long from its arrival, read or not."
    )
    prompt_days: int = Field(30, ge=1, le=3650, description="Let a sensitive topic wait so long for consent.")

    @model_validator(mode="after")
    def _text_can_last(self) -> Self:
        if "text_days" in self.model_fields_set and self.text_days > self.unread_text_days:
            raise ValueError(f"{named('text_days')} may not exceed {named('unread_text_days')}.")
        return self

    def periods(self) -> dict[str, int]:
        """Those that were given, as `Periods` names them."""
        from ledger.core.clock import DAY

        names = {"fact": "evidence", "text": "text", "unread_text": "unread_text", "prompt": "prompt"}
        given = self.model_dump(exclude_unset=True)
        return {name: given[f"{flag}_days"] * DAY for flag, name in names.items() if f"{flag}_days" in given}

    def policy(self) -> "Policy":
        from ledger.core.clock import Periods

        return replace(super().policy(), periods=Periods(**self.periods()))


def _split(value: object) -> object:
    """A variable lists its items with semicolons, as JMESPath has a use for commas."""
    return [item for item in value.split(";") if item.strip()] if isinstance(value, str) else value


_Pairs = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class FeedSettings(Settings):
    """How a shop's own records become events."""

    format: Literal["native", "segment", "ubi", "ga4"] = Field("native", description="The records' format.")
    map: _Pairs = Field(
        (),
        title="FIELD=PATH",
        description="Take an event's field from a column or a JMESPath, as in text=body.query. Repeatable.",
    )
    where: _Pairs = Field(
        (), title="PATH=VALUE", description="Keep only the records where this holds (or !=). Repeatable."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="How to read a date such as 03/04/2026, which is otherwise refused."
    )

    def feed(self) -> "Feed":
        from shopper_ledger.feeds.feed import Feed

        try:
            return Feed(self.format, self.map, self.where, self.date_order)
        except ValueError as error:
            raise click.UsageError(f"{error}.") from None
