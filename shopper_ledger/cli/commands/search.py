"""`shopper-ledger search`."""

import asyncio
import sys
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import ValidationError

from schemas.events import MAX_TEXT, Message, is_placeholder
from schemas.profile import Profile
from shopper_ledger.cli.access import identifier
from shopper_ledger.cli.settings import KafkaSettings, RedisSettings, VocabularySettings, options
from shopper_ledger.feeds.catalogs import read_catalog
from shopper_ledger.terminal import count, notice, print_json, show, table

if TYPE_CHECKING:
    from copilot import Reply
    from ledger.store.table import Table
    from streams.kafka.publisher import Publisher

_HELP = "Say what you are looking for. /why explains the last results, /new starts afresh, /quit leaves."


@click.command()
@click.option(
    "--catalog",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Google Merchant feed, Shopify's product CSV or JSON Lines. [default: a small sample shop]",
)
@click.option(
    "--shopper",
    metavar="ID",
    type=identifier,
    help="Search as this shopper: --redis then reads their ledger, and --kafka publishes what they type.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each reply as one line of JSON.")
@options(redis=RedisSettings, kafka=KafkaSettings, words=VocabularySettings)
def command(
    catalog: Path | None,
    shopper: str | None,
    as_json: bool,
    redis: RedisSettings,
    kafka: KafkaSettings,
    words: VocabularySettings,
) -> None:
    """Search a catalog by chatting. It needs no model and no server."""
    from copilot import Catalog, Copilot

    if shopper and is_placeholder(shopper):
        notice("That id is a placeholder, so this is a guest's search.")
        shopper = None
    if shopper and not (redis.redis or kafka.kafka):
        raise click.UsageError("--shopper needs --redis to read the ledger, --kafka to add to it, or both.")
    if shopper and kafka.kafka and kafka.topic:
        raise click.UsageError(
            "--shopper with --kafka cannot go with --topic (SHOPPER_LEDGER_TOPIC): "
            "we never write to a shop's own topic."
        )
    with asyncio.Runner() as runner:
        memory = _Memory(shopper)
        try:
            runner.run(memory.connect(redis, kafka))
            products = read_catalog(catalog) if catalog else Catalog.sample()
            copilot = Copilot(products, max_conversations=1, vocabulary=words.known)
            notice(f"{count(len(copilot.catalog), 'product')}. {_HELP}")
            conversation, reply = uuid.uuid4().hex, None
            for line in _typed():
                if line == "/new":
                    conversation, reply = uuid.uuid4().hex, None
                elif line == "/why" and reply:
                    _explain(reply)
                elif line.startswith("/"):
                    notice(_HELP)
                else:
                    reply = copilot.turn(conversation, line, profile=runner.run(memory.profile()))
                    print_json(reply) if as_json else _show(reply)
                    runner.run(memory.publish(conversation, line))
        finally:
            runner.run(memory.connections.aclose())


class _Memory:
    """The chat's two ties to the pipeline. A guest has neither."""

    def __init__(self, shopper: str | None) -> None:
        self._shopper = shopper
        self._table: Table | None = None
        self._publisher: Publisher | None = None
        self.connections = AsyncExitStack()

    async def connect(self, redis: RedisSettings, kafka: KafkaSettings) -> None:
        from ledger.store.table import Table
        from streams.kafka.publisher import Publisher

        if self._shopper and redis.redis:
            self._table = Table(await self.connections.enter_async_context(redis.client()))
            # A wrong address or login stops the chat here, so that it cannot pass for an empty ledger.
            with suppress(ValidationError):
                await self._table.profile(self._shopper)
        if self._shopper and kafka.kafka:
            self._publisher = await self.connections.enter_async_context(Publisher.open(kafka.cluster()))

    async def profile(self) -> Profile | None:
        from redis.exceptions import RedisError

        try:
            return await self._table.profile(self._shopper) if self._table and self._shopper else None
        except (RedisError, ValidationError):
            notice("The ledger cannot be read just now, so these results use no memory.")
            return None

    async def publish(self, conversation: str, text: str) -> None:
        if self._publisher:
            at = datetime.now(UTC)
            await self._publisher.publish(
                [Message(shopper_id=self._shopper, session_id=conversation, text=text, at=at)]
            )


def _typed() -> Iterator[str]:
    stdin = click.get_text_stream("stdin", errors="replace")
    while True:
        if sys.stdin.isatty():
            click.echo("> ", nl=False, err=True)
        line = stdin.readline()
        if not line or line.strip() == "/quit":
            return
        if len(line.strip()) > MAX_TEXT:
            notice(f"A message may have at most {MAX_TEXT:,} characters.")
        elif line.strip():
            yield line.strip()


def _show(reply: "Reply") -> None:
    rows = [
        (rank, result.title, "" if result.price is None else f"{result.price:,.2f}")
        for rank, result in enumerate(reply.results, 1)
    ]
    show(*([table("", ("#", "Product", "Price"), rows)] if rows else []), reply.message)


def _explain(reply: "Reply") -> None:
    rows = []
    for rank, result in enumerate(reply.results, 1):
        lifts = [
            f"up from {result.rank_without_memory} for remembered “{fact.value}”"
            for fact in result.remembered
        ]
        rows.append((rank, result.title, "; ".join(result.reasons + lifts)))
    show(table("", ("#", "Product", "Why"), rows))
    if reply.understood.overridden:
        show(f"Taken back: {', '.join(reply.understood.overridden)}.")
