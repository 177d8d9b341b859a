"""The way to Kafka, opened on first use, so that profiles are served while Kafka is down."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import monotonic

from aiokafka.errors import TopicAuthorizationFailedError

from ledger.store.table import Table
from schemas.events import Command
from streams.kafka.cluster import CONNECT_SECONDS, Cluster, KafkaUnavailable
from streams.kafka.publisher import Publisher


class Outbox:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.patience: float = CONNECT_SECONDS
        self.forbidden_at: float | None = None
        """When Kafka refused us the latest command, if it did, by the monotonic clock."""
        self._publisher: Publisher | None = None
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()

    @asynccontextmanager
    async def publisher(self) -> AsyncIterator[Publisher]:
        """Raises `KafkaUnavailable`, also where the block takes too long."""
        with self.cluster.explaining_errors():
            async with asyncio.timeout(self.patience):
                async with self._opening:
                    if self._publisher is None:
                        self._publisher = await self._stack.enter_async_context(Publisher.open(self.cluster))
                yield self._publisher

    async def submit(self, command: Command, table: Table) -> Command:
        try:
            async with self.publisher() as publisher:
                stamped = await publisher.submit(command, table)
        except KafkaUnavailable as error:
            if isinstance(error.__cause__, TopicAuthorizationFailedError):
                self.forbidden_at = monotonic()
            raise
        self.forbidden_at = None
        return stamped

    async def aclose(self) -> None:
        # Closing flushes, which waits for a dead broker. What is unsent was answered with 503.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stack.aclose(), self.patience)
