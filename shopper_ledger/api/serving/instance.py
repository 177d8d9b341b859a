"""One process of `serve`."""

import asyncio
import gc
import socket
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shopper_ledger.api.settings import ServerSettings, ServeSettings
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings
from shopper_ledger.garbage import collect_seldom

if TYPE_CHECKING:
    from copilot import Catalog

# A caller is waiting, and a 503 serves it better than a long silence.
_REDIS_SECONDS = 2
# The client's default of 100 would fail the rest of a burst of requests, with Redis healthy.
_REDIS_CONNECTIONS = 1_000


@dataclass(frozen=True)
class Instance:
    listener: socket.socket
    redis: RedisSettings
    kafka: KafkaSettings
    server: ServerSettings
    extras: ServeSettings
    policy: PolicySettings
    catalog: "Catalog | None"
    """That of `extras`, where this process has read it already."""

    async def run(self) -> None:
        """Until cancelled. The imports are here, so that a parent that only waits does not pay for them."""
        from copilot.memory.exposures import ExposureLog
        from copilot.memory.rollout import Rollout
        from copilot.memory.service import HintService
        from ledger.store.table import Table
        from shopper_ledger.api.access import Access
        from shopper_ledger.api.app import create_app
        from shopper_ledger.api.outbox import Outbox
        from shopper_ledger.api.server import serve
        from shopper_ledger.api.watch import audit
        from shopper_ledger.api.watch.readiness import Readiness
        from shopper_ledger.feeds.catalogs import read_catalog
        from streams.telemetry import logs

        extras, access = self.extras, Access(*self.server.tokens)
        logs.configure(extras.log_level)
        audit.keep_at_any_level()
        link = self.redis.client(
            socket_connect_timeout=_REDIS_SECONDS,
            socket_timeout=_REDIS_SECONDS,
            max_connections=_REDIS_CONNECTIONS,
        )
        table, outbox = Table(link, self.policy.policy()), Outbox(self.kafka.cluster())
        readiness = Readiness(table, outbox, commands=access.has_admin)
        exposures = ExposureLog(extras.exposures)
        app = create_app(
            table,
            outbox,
            access=access,
            hosts=self.server.hosts,
            memory=HintService(table, Rollout.parse(extras.memory), exposures, timeout=extras.hints_timeout),
            catalog=self.catalog or (read_catalog(extras.catalog) if extras.catalog else None),
            publish=extras.publish,
            in_flight=extras.max_requests,
            readiness=readiness,
        )
        gc.freeze()
        collect_seldom()
        async with aclosing(link), aclosing(outbox), asyncio.TaskGroup() as group:
            group.create_task(readiness.watch())
            await serve(app, self.listener)
