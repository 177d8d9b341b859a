import asyncio
from contextlib import AsyncExitStack, aclosing, suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import pytest

from extractors.extractor import Extractor
from schemas.events import Message
from shopper_ledger.api.app import create_app
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.server import listen, serve, url_of
from streams.kafka.cluster import Cluster
from tests.scripted import ScriptedReader


@pytest.fixture
def cluster(kafka):
    return Cluster(kafka, topic_prefix=f"{uuid4().hex}.", partitions=2)


@pytest.fixture
async def start(table, cluster):
    """Starts a real server on loopback, and returns a client for it. Takes `create_app`'s options."""

    async def stop(task):
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def start(table=table, outbox=None, **options):
        outbox = await stack.enter_async_context(aclosing(outbox or Outbox(cluster)))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        app = create_app(table, outbox, **options)
        stack.push_async_callback(stop, asyncio.create_task(serve(app, listener)))
        client = httpx.AsyncClient(base_url=url_of(listener), timeout=60, trust_env=False, verify=False)
        return await stack.enter_async_context(client)

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
async def api(start):
    return await start()


@pytest.fixture
def typed(table):
    """Has a shopper type each message in a session of its own, or all in one; the model replies as given."""

    async def typed(shopper_id, replies, session=None):
        now = datetime.now(UTC)
        at = now - timedelta(minutes=1)
        step = timedelta(seconds=10 if session else 0)
        messages = [
            Message(shopper_id=shopper_id, session_id=session or uuid4().hex, text=text, at=at + n * step)
            for n, text in enumerate(replies)
        ]
        await table.store(messages, now)
        segments = await table.unread(shopper_id, now)
        readings = Extractor(ScriptedReader(replies), cache_size=0).extract([s.texts for s in segments])
        await table.commit(shopper_id, {s.id: r for s, r in zip(segments, readings, strict=True)}, now)

    return typed
