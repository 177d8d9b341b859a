import asyncio
import json
import os
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from redis.asyncio import Redis

from extractors.extractor import Extractor
from ledger.store.table import Table
from shopper_ledger.cli import main
from streams.kafka.cluster import Cluster
from streams.kafka.records import scan
from tests.scripted import ScriptedReader

REPLIES = {
    "sleeve for my Kindle": "Product sleeve Said Own kindle",
    "strap for my Garmin": "Product strap Said Own garmin",
    "chinos size 34": "Product chinos Size 34 Maybe Wear 34",
    "boots size 4 for my niece": "Product boots Size 4 For niece Person niece Maybe Foot 4",
    "cream for my eczema": "Product cream Health eczema",
    "desk lamp": "Product desk lamp Said Foot 9",
}


@pytest.fixture
def cli(monkeypatch):
    """Runs a command in this process, and fails on a traceback."""
    for name in [name for name in os.environ if name.startswith("SHOPPER_LEDGER_")]:
        if name != "SHOPPER_LEDGER_THREADS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments, **keywords):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **keywords)

    return run


@pytest.fixture
def scripted(monkeypatch):
    reader = ScriptedReader(dict(REPLIES))
    monkeypatch.setattr("extractors.models.open_reader", lambda *_, **__: reader)
    return reader


@pytest.fixture
def events(tmp_path):
    """Writes a file. A string is a search by u1; each row has a session and an hour of its own."""

    def write(*rows):
        start = datetime.now(UTC) - timedelta(hours=len(rows) + 1)
        path = tmp_path / f"{uuid.uuid4().hex}.jsonl"
        with path.open("w") as file:
            for number, row in enumerate(rows):
                at = (start + timedelta(hours=number)).isoformat()
                usual = {"shopperId": "u1", "sessionId": f"s{number}", "messageId": f"m{number}", "at": at}
                print(json.dumps(usual | ({"text": row} if isinstance(row, str) else row)), file=file)
        return path

    return write


@pytest.fixture
def on_table(redis_url):
    def run(work):
        async def connected():
            async with Redis.from_url(redis_url) as redis:
                return await work(Table(redis))

        return asyncio.run(connected())

    return run


@pytest.fixture
def read_all(on_table, scripted):
    """Does a worker's reading of all that is unread."""

    async def work(table):
        for shopper in {shopper async for shopper in table.shoppers()}:
            while True:
                segments = await table.unread(shopper, datetime.now(UTC))
                readings = Extractor(scripted, cache_size=0).extract([s.texts for s in segments])
                by_id = dict(zip([s.id for s in segments], readings, strict=True))
                await table.commit(shopper, by_id, datetime.now(UTC))
                if not segments:
                    break

    return lambda: on_table(work)


@pytest.fixture
def services(cli, monkeypatch, redis_url, kafka):
    """Points the commands at Redis and Kafka, and gives a way to read back a topic."""
    cluster = Cluster(kafka, topic_prefix=f"{uuid.uuid4().hex[:8]}.")
    monkeypatch.setenv("SHOPPER_LEDGER_REDIS", redis_url)
    monkeypatch.setenv("SHOPPER_LEDGER_KAFKA", kafka)
    monkeypatch.setenv("SHOPPER_LEDGER_PARTITIONS", "4")
    monkeypatch.setenv("SHOPPER_LEDGER_TOPIC_PREFIX", cluster.topic_prefix)

    async def records(name):
        topic = cluster.topic_prefix + name
        found = [record async for batch in scan(cluster, topic) for record in batch]
        return [(record.key, json.loads(record.value)) for record in found]

    return lambda name: asyncio.run(records(name))
