"""Where Kafka is, how to log in, and what our topics are called."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from aiokafka import AIOKafkaProducer
from aiokafka.abc import AbstractTokenProvider
from aiokafka.admin import NewTopic
from aiokafka.errors import (
    KafkaError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    UnknownTopicOrPartitionError,
    for_code,
)

from streams.kafka.internals import Admin, Producer
from streams.kafka.tokens import ClientCredentials, NoToken, TokenFile
from streams.telemetry.logs import logger

log = logger(__name__)

RETENTION = timedelta(days=7)
CONNECT_SECONDS = 10

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]


class KafkaUnavailable(Exception):
    """Kafka does not answer, or refuses us. The message says what to check, and holds no secret."""


@dataclass(frozen=True)
class Cluster:
    """One deployment's view of a Kafka cluster."""

    brokers: str
    """`HOST:PORT`, or several with commas between."""
    topic_prefix: str = ""
    input_topic: str | None = None
    """A shop's own topic, in place of `search.messages`. It gets no prefix, and we never create it."""
    group_id: str = "shopper-ledger"
    partitions: int = 12
    replication: int | None = None
    """For topics that we create. By default 3, or the number of brokers if that is less."""
    sasl_mechanism: SaslMechanism = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    token_url: str | None = None
    """For OAUTHBEARER. The user name and password are then the OAuth client's id and secret."""
    token_scope: str | None = None
    token_file: Path | None = None
    """For OAUTHBEARER, in place of a URL and a client."""
    tls: bool = False
    """Implied by any of the three files."""
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None

    @property
    def messages_topic(self) -> str:
        return self.input_topic or f"{self.topic_prefix}search.messages"

    @property
    def commands_topic(self) -> str:
        return f"{self.topic_prefix}ledger.commands"

    @property
    def ready_topic(self) -> str:
        return f"{self.topic_prefix}sessions.ready"

    @property
    def dead_letters_topic(self) -> str:
        return f"{self.topic_prefix}search.dead-letters"

    @property
    def changes_topic(self) -> str:
        return f"{self.topic_prefix}ledger.changes"

    def group(self, agent: str) -> str:
        """Each agent has a consumer group of its own, so that a slow model never holds up the input."""
        return f"{self.topic_prefix}{self.group_id}.{agent}"

    @property
    def servers(self) -> list[str]:
        return [broker.strip() for broker in self.brokers.split(",") if broker.strip()]

    @property
    def own_topics(self) -> dict[str, dict[str, str]]:
        """The topics that we create, each with its configuration."""
        # The broker's clock, so that a producer's fast one cannot date a message after an erase.
        stamped = {"message.timestamp.type": "LogAppendTime"}
        week = {"cleanup.policy": "delete", "retention.ms": str(RETENTION // timedelta(milliseconds=1))}
        # Kafka deletes whole closed segments only. With its default of a week each, text would live for two.
        week["segment.ms"] = str(timedelta(hours=6) // timedelta(milliseconds=1))
        # Kafka's default is to compact once half of a partition is new, so a spent `set` could stay for ever.
        compacted = {"cleanup.policy": "compact", "max.compaction.lag.ms": week["segment.ms"]}
        topics = {} if self.input_topic else {self.messages_topic: week | stamped}
        return topics | {
            self.commands_topic: compacted | stamped,
            self.ready_topic: week | stamped,
            self.dead_letters_topic: week | stamped,
            self.changes_topic: week | stamped,
        }

    def ssl_context(self) -> ssl.SSLContext | None:
        if not (self.tls or self.tls_ca_file or self.tls_cert_file or self.tls_key_file):
            return None
        try:
            context = ssl.create_default_context(cafile=self.tls_ca_file)
            if self.tls_cert_file:
                context.load_cert_chain(self.tls_cert_file, self.tls_key_file)
        except OSError as error:
            raise KafkaUnavailable(f"Cannot load Kafka's TLS files: {error}") from error
        return context

    @cached_property
    def _tokens(self) -> AbstractTokenProvider | None:
        if self.token_url:
            login = self.sasl_username or "", self.sasl_password or ""
            return ClientCredentials(self.token_url, *login, self.token_scope, self.tls_ca_file)
        return TokenFile(self.token_file) if self.token_file else None

    def client_arguments(self) -> dict[str, Any]:
        """Keyword arguments for any aiokafka client."""
        context = self.ssl_context()
        arguments: dict[str, Any] = {
            "bootstrap_servers": self.servers,
            "client_id": "shopper-ledger",
            "security_protocol": "SSL" if context else "PLAINTEXT",
            "ssl_context": context,
        }
        if self.sasl_username or self._tokens:
            arguments["security_protocol"] = "SASL_SSL" if context else "SASL_PLAINTEXT"
            arguments["sasl_mechanism"] = self.sasl_mechanism
            arguments["sasl_plain_username"] = self.sasl_username
            arguments["sasl_plain_password"] = self.sasl_password or ""
            arguments["sasl_oauth_token_provider"] = self._tokens
        return arguments

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn the client library's errors into `KafkaUnavailable`."""
        try:
            yield
        except NoToken as error:
            raise KafkaUnavailable(error.args[0]) from error
        except TopicAuthorizationFailedError as error:
            raise KafkaUnavailable(
                f"Kafka at {self.brokers} does not let this user read or write a topic that it needs "
                f"({', '.join(map(str, error.args)) or 'it does not say which'}). Check the user's ACLs."
            ) from error
        except (KafkaError, TimeoutError) as error:
            raise KafkaUnavailable(
                f"Cannot use Kafka at {self.brokers} ({type(error).__name__}). "
                "Check that it is running, and check --kafka and the SASL and TLS settings."
            ) from error

    async def _start(self, client: Admin | Producer) -> None:
        if self._tokens:
            # aiokafka would report only that no broker answers.
            await self._tokens.token()
        # It tries the brokers in turn, and one that hangs must not use up the others' time.
        await asyncio.wait_for(client.start(), CONNECT_SECONDS * len(self.servers))

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[Admin]:
        """A connected admin client. Raises `KafkaUnavailable`."""
        client = Admin(**self.client_arguments(), request_timeout_ms=CONNECT_SECONDS * 1000)
        try:
            with self.explaining_errors():
                await self._start(client)
                yield client
        finally:
            await client.close()

    @asynccontextmanager
    async def producer(self) -> AsyncIterator[AIOKafkaProducer]:
        """A connected producer whose sends succeed once all replicas have them. Raises `KafkaUnavailable`."""
        client = Producer(
            **self.client_arguments(), acks="all", linger_ms=5, request_timeout_ms=CONNECT_SECONDS * 1000
        )
        try:
            with self.explaining_errors():
                await self._start(client)
            yield client
        finally:
            await client.stop()

    async def create_topics(self) -> dict[str, str]:
        """Create those of our topics that are missing. Returns why not, for each that Kafka refused."""
        async with self.admin() as admin:
            if not (missing := await _missing(admin, self.own_topics)):
                return {}
            description = await admin.describe_cluster()
            brokers = [broker["node_id"] for broker in description["brokers"]]
            if description["controller_id"] not in brokers:
                # librdkafka's cluster names no controller. It makes a topic only when asked for its metadata.
                await admin.summon(missing)
                return {}
            replication = self.replication or min(3, len(brokers))
            # Without it, acks=all is content with the leader's copy alone.
            copies = {"min.insync.replicas": str(min(2, replication))}
            topics = [
                NewTopic(name, self.partitions, replication, topic_configs=self.own_topics[name] | copies)
                for name in missing
            ]
            refusals = {}
            for name, code, *_ in (await admin.create_topics(topics)).topic_errors:
                if code == 0:
                    log.info("topic created", topic=name, partitions=self.partitions, replication=replication)
                elif code != TopicAlreadyExistsError.errno:
                    refusals[name] = for_code(code).__name__
            # The brokers learn of a new topic a moment after the controller.
            async with asyncio.timeout(CONNECT_SECONDS):
                while await _missing(admin, set(missing) - refusals.keys()):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
        return refusals


async def _missing(admin: Admin, names: Collection[str]) -> list[str]:
    """One that we may not see does not count: its name may well be taken."""
    topics = await admin.describe_topics(sorted(names)) if names else []
    return [topic["topic"] for topic in topics if topic["error_code"] == UnknownTopicOrPartitionError.errno]
