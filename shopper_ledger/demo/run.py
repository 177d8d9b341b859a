"""The demo from start to end."""

import socket
from contextlib import aclosing

from copilot import Catalog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from extractors.reader import Reader
from shopper_ledger.api.app import create_app
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.server import serve, url_of
from shopper_ledger.demo.display import outcome_parts
from shopper_ledger.demo.outcome import follow
from shopper_ledger.demo.sample import SHOPPER_ID
from shopper_ledger.demo.services import Services, embedded
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.terminal import notice, print_json, progress, show
from streams.app import running
from streams.telemetry import logs


async def run(
    reader: Reader, listener: socket.socket | None, catalog: Catalog | None, *, as_json: bool
) -> None:
    """With a `listener`, go on to serve the page until cancelled."""
    logs.configure("error")
    recording = RecordingReader(reader)
    async with embedded() as services:
        notice(f"Kafka: librdkafka's built-in cluster on {services.cluster.brokers}")
        notice(f"Redis: {services.redis_url or 'fakeredis in this process, as redis-server is not on PATH'}")
        async with running(services.cluster, services.table, recording) as worker:
            with progress("Kafka → model → verifier → Redis") as report:
                outcome = await follow(services, recording, worker.health, report)
            if as_json:
                print_json(outcome)
            else:
                show(*outcome_parts(outcome))
            if listener:
                await _serve_page(services, listener, catalog or Catalog.sample())
            elif not as_json:
                notice("Try searches of your own: shopper-ledger demo --serve")


async def _serve_page(services: Services, listener: socket.socket, catalog: Catalog) -> None:
    async with aclosing(Outbox(services.cluster)) as outbox:
        # The model shares this process and its cores, so Redis may seem slow.
        memory = HintService(services.table, Rollout.parse("on"), timeout=10)
        app = create_app(services.table, outbox, memory=memory, catalog=catalog, publish=True)
        notice(
            f"Open {url_of(listener)}/#shopper={SHOPPER_ID} to search as this shopper. Ctrl-C stops it all."
        )
        await serve(app, listener)
