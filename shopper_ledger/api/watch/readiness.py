"""Whether an erase would work now, found out without writing anything."""

import asyncio
from contextlib import suppress
from time import monotonic

from aiokafka.errors import IncompatibleBrokerVersion, TopicAuthorizationFailedError

from ledger.store import deployment
from ledger.store.deployment import Deployment
from ledger.store.table import Table
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.problems import FAILURES
from shopper_ledger.api.watch.requests import log
from shopper_ledger.cli.failures import advice
from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.identity import identify
from streams.kafka.topics import config_of
from streams.telemetry import metrics

_EVERY_SECONDS = 15
# Kafka tells of a missing right to write only when it is tried, so a refusal counts for a while.
_FORBIDDEN_SECONDS = 300


class Readiness:
    def __init__(self, table: Table, outbox: Outbox, *, commands: bool = True) -> None:
        """Without `commands`, where nobody is the admin, Redis need only answer."""
        self._table, self._outbox, self._commands = table, outbox, commands
        self._ours: Deployment | None = None
        self._asking: asyncio.Task[None] | None = None

    async def check(self) -> None:
        """Raises what a command would."""
        await self._redis()
        await self._kafka()
        # Only Kafka can say who we are.
        await self._redis_is_ours()

    async def watch(self) -> None:
        """Keep the gauge current, and log each change. A fault does not stop us: hints go on."""
        was = {"redis": True, "kafka": True}
        while True:
            for service, checks in (("kafka", [self._kafka]), ("redis", [self._redis, self._redis_is_ours])):
                fault = None
                try:
                    for check in checks:
                        await check()
                except FAILURES as error:
                    fault = advice(error) or type(error).__name__
                metrics.API_READY.labels(service).set(not fault)
                if fault and was[service]:
                    log.warning("not ready", service=service, advice=fault)
                elif not fault and not was[service]:
                    log.info("ready again", service=service)
                was[service] = not fault
            await asyncio.sleep(_EVERY_SECONDS)

    async def _redis(self) -> None:
        link = self._table.link
        if not self._commands:
            return await link.ping()
        # A replica, a user who may only read and a failed disk all answer PING, and refuse this.
        # A full Redis takes it, as it takes an erase.
        for primary in await link.primaries():
            await link.call("DEL", f"{(await link.keys()).beside(primary.slot)}probe")
        return None

    async def _redis_is_ours(self) -> None:
        if self._ours:
            await deployment.check(self._table.link, self._ours)

    async def _kafka(self) -> None:
        if not self._commands:
            return
        # Anyone may call the probe, so callers share one question to Kafka.
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(self._ask_kafka())
        await self._asking

    async def _ask_kafka(self) -> None:
        outbox, cluster = self._outbox, self._outbox.cluster
        name, copies = cluster.commands_topic, 1
        if outbox.forbidden_at and monotonic() - outbox.forbidden_at < _FORBIDDEN_SECONDS:
            raise KafkaUnavailable("Kafka has just refused this user a write. Check the user's ACLs.")
        async with outbox.publisher() as publisher:
            await publisher.topics.require(name)
            self._ours = self._ours or await identify(cluster)
            async with cluster.admin() as admin:
                [topic] = await admin.describe_topics([name])
                with suppress(TopicAuthorizationFailedError, IncompatibleBrokerVersion):
                    copies = int((await config_of(admin, name)).get("min.insync.replicas") or 1)
        # A command may fall on any partition. Kafka never asks for more copies than there are replicas.
        if not topic["partitions"] or any(
            each["leader"] < 0 or len(each["isr"]) < min(copies, len(each["replicas"]))
            for each in topic["partitions"]
        ):
            publisher.topics.doubt(name)
            raise KafkaUnavailable(f"Topic {name} is gone, or lacks a leader or replicas that are in sync.")
