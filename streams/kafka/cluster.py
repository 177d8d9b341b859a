"""Where Kafka is, how to log in, and what our topics are called."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from streams.telemetry.logs import logger

log = logger(__name__)

RETENTION = timedelta(days=7)
CONNECT_SECONDS = 10

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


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

    def group(self, agent: str) -> str:
        """Each agent has a consumer group of its own, so that a slow model never holds up the input."""
        return f"{self.topic_prefix}{self.group_id}.{agent}"

    @property
    def servers(self) -> list[str]:
        return [broker.strip() for broker in self.brokers.split(",") if broker.strip()]

    @property
    def own_topics(self) -> dict[str, dict[str, str]]:
        """The topics that we create, each with its configuration."""
        week = {"cleanup.policy": "delete", "retention.ms": str(RETENTION // timedelta(milliseconds=1))}
        # Kafka deletes whole closed segments only. With its default of a week each, text would live for two.
        week["segment.ms"] = str(timedelta(hours=6) // timedelta(milliseconds=1))
        topics = {} if self.input_topic else {self.messages_topic: week}
        return topics | {
            self.commands_topic: {"cleanup.policy": "compact"},
            self.ready_topic: week,
            self.dead_letters_topic: week,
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

    def client_arguments(self) -> dict[str, Any]:
        """Keyword arguments for any aiokafka client."""
        context = self.ssl_context()
        arguments: dict[str, Any] = {
            "bootstrap_servers": self.servers,
            "client_id": "shopper-ledger",
            "security_protocol": "SSL" if context else "PLAINTEXT",
            "ssl_context": context,
        }
        if self.sasl_username:
            arguments["security_protocol"] = "SASL_SSL" if context else "SASL_PLAINTEXT"
            arguments["sasl_mechanism"] = self.sasl_mechanism
            arguments["sasl_plain_username"] = self.sasl_username
            arguments["sasl_plain_password"] = self.sasl_password or ""
        return arguments

    def faust_arguments(self) -> dict[str, Any]:
        """Keyword arguments for `faust.App`."""
        # Faust takes most of a second to import, and only the worker needs it.
        from faust.auth import Credentials, SASLCredentials, SSLCredentials

        context = self.ssl_context()
        credentials: Credentials | None = SSLCredentials(context) if context else None
        if self.sasl_username:
            credentials = SASLCredentials(
                username=self.sasl_username,
                password=self.sasl_password or "",
                mechanism=self.sasl_mechanism,
                ssl_context=context,
            )
        return {
            "broker": [f"kafka://{server}" for server in self.servers],
            "broker_client_id": "shopper-ledger",
            "broker_credentials": credentials,
        }

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn the client library's errors into `KafkaUnavailable`."""
        try:
            yield
        except (KafkaError, TimeoutError) as error:
            raise KafkaUnavailable(
                f"Cannot use Kafka at {self.brokers} ({type(error).__name__}). "
                "Check that it is running, and check --kafka and the SASL and TLS settings."
            ) from error

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[AIOKafkaAdminClient]:
        """A connected admin client. Raises `KafkaUnavailable`."""
        client = AIOKafkaAdminClient(**self.client_arguments(), request_timeout_ms=CONNECT_SECONDS * 1000)
        try:
            with self.explaining_errors():
                await asyncio.wait_for(client.start(), CONNECT_SECONDS)
                yield client
        finally:
            await client.close()

    @asynccontextmanager
    async def producer(self) -> AsyncIterator[AIOKafkaProducer]:
        """A connected producer whose sends succeed once all replicas have them. Raises `KafkaUnavailable`."""
        client = AIOKafkaProducer(
            **self.client_arguments(), acks="all", linger_ms=5, request_timeout_ms=CONNECT_SECONDS * 1000
        )
        try:
            with self.explaining_errors():
                await asyncio.wait_for(client.start(), CONNECT_SECONDS)
            yield client
        finally:
            await client.stop()

    async def create_topics(self) -> None:
        """Create those of our topics that are missing. Where we may not, go on: others may create them."""
        async with self.admin() as admin:
            existing = set(await admin.list_topics())
            if self.input_topic and self.input_topic not in existing:
                log.warning("input topic not found: check --topic and our rights", topic=self.input_topic)
            missing = self.own_topics.keys() - existing
            description = await admin.describe_cluster()
            brokers = [broker["node_id"] for broker in description["brokers"]]
            # librdkafka's cluster names no controller. It makes topics on first use.
            if not missing or description["controller_id"] not in brokers:
                return
            replication = self.replication or min(3, len(brokers))
            topics = [
                NewTopic(name, self.partitions, replication, topic_configs=self.own_topics[name])
                for name in sorted(missing)
            ]
            response = await admin.create_topics(topics)
        for name, code, *_ in response.topic_errors:
            if code == 0:
                log.info("topic created", topic=name, partitions=self.partitions, replication=replication)
            elif code != TopicAlreadyExistsError.errno:
                log.warning("topic not created", topic=name, error=for_code(code).__name__)
