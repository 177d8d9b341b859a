"""`shopper-ledger mcp`."""

import asyncio
import signal
from contextlib import aclosing, nullcontext
from pathlib import Path

import click
from pydantic import Field

from schemas.events import is_placeholder
from shopper_ledger.api.settings import HintSettings
from shopper_ledger.cli.access import identifier
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options


class McpSettings(HintSettings):
    """Standard output is the protocol's, and an assistant can wait longer than a search page."""

    exposures: Path | None = Field(None, title="FILE", description="Append the log for `experiment` here.")
    hints_timeout: float = Field(
        2, gt=0, le=60, title="SECONDS", description="Wait so long for Redis, then give no hints."
    )


@click.command()
@click.option("--shopper", required=True, metavar="ID", type=identifier, help="The one whom the tools serve.")
@options(redis=RedisSettings, kafka=KafkaSettings, hints=McpSettings, policy=PolicySettings)
def command(
    shopper: str, redis: RedisSettings, kafka: KafkaSettings, hints: McpSettings, policy: PolicySettings
) -> None:
    """Give an assistant one shopper's memory, as an MCP server on standard input and output.

    Without --kafka its tools only read. Logs are JSON lines on stderr.
    """
    if is_placeholder(shopper):
        raise click.BadParameter("this id stands for a guest, who has no memory.", param_hint="--shopper")
    link, cluster = redis.client(), kafka.cluster() if kafka.kafka else None

    from copilot.memory.exposures import ExposureLog
    from copilot.memory.rollout import Rollout
    from copilot.memory.service import HintService
    from ledger.store.table import Table
    from shopper_ledger.api.operations import Operations
    from shopper_ledger.api.outbox import Outbox
    from shopper_ledger.api.watch.audit import Caller
    from shopper_ledger.mcp.server import serve_stdio
    from shopper_ledger.mcp.tools import Grant
    from streams.telemetry import logs

    table, outbox = Table(link, policy.policy()), Outbox(cluster) if cluster else None
    exposures = ExposureLog(hints.exposures) if hints.exposures else None
    memory = HintService(table, Rollout.parse(hints.memory), exposures, timeout=hints.hints_timeout)
    grant = Grant(
        Operations(table, outbox, memory),
        shopper,
        Caller("none", via="mcp"),
        commands=bool(outbox),
        # We never write to a shop's own topic.
        messages=bool(outbox) and not kafka.topic,
    )

    async def serve() -> None:
        async with aclosing(link), aclosing(outbox) if outbox else nullcontext():
            await serve_stdio(grant)

    logs.configure()
    # A thread waits on standard input and cannot be interrupted. Dying at any point loses nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve())
