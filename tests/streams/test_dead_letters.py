import asyncio
import json

from click.testing import CliRunner

from extractors.reader import Unreadable
from shopper_ledger.cli import main
from tests.scripted import ScriptedReader
from tests.streams.support import records, search

NIKON = ScriptedReader({"bag for my Nikon": "Said Own nikon"})


async def dead_letters(cluster, redis_url, *arguments):
    where = ["--kafka", cluster.brokers, "--topic-prefix", cluster.topic_prefix, "--redis", redis_url]
    result = await asyncio.to_thread(
        CliRunner(env={"COLUMNS": "200"}).invoke, main, ["dead-letters", *where, *arguments]
    )
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


async def test_replay_with_a_mended_mapping_stores_the_records_and_clears_the_list(
    stages, cluster, publisher, redis_url
):
    renamed = json.dumps({"shopperId": "u1", "query": "bag for my Nikon"}).encode()
    values = [renamed, search("u2", "lamp").model_dump_json().encode(), b"{", b'{"a": ']
    await publisher.send(cluster.messages_topic, [(b"key", value) for value in values])
    sent = await records(cluster, cluster.messages_topic)
    lost = stages.record(b"[]", topic=f"{cluster.topic_prefix}deleted")
    await stages.intake.take([*sent, *sent, lost])
    listing = await dead_letters(cluster, redis_url)
    assert "1 text: Field required" in listing
    assert "Nikon" not in listing

    report = await dead_letters(cluster, redis_url, "--replay", "--map", "text=query")
    assert report == "Replayed 4 records: 2 still refused, 1 stored, 1 no longer in Kafka."
    await stages.read(NIKON)
    assert await stages.facts("u1") == ["nikon"]
    assert (await dead_letters(cluster, redis_url, "--json")).count('"offset"') == 2
    assert len(await records(cluster, cluster.messages_topic)) == len(values)


async def test_unparked_session_is_read_by_a_mended_model(stages, cluster, redis_url):
    await stages.take(search("u1", "bag for my Nikon"))
    await stages.read(ScriptedReader({"bag for my Nikon": Unreadable("the reply was cut off")}))
    listing = await dead_letters(cluster, redis_url)
    assert "session: the reply was cut" in listing
    assert "1 session parked now" in listing

    assert await dead_letters(cluster, redis_url, "--unpark") == "Unparked 1 session."
    await stages.read(NIKON)
    assert await stages.facts("u1") == ["nikon"]
    assert await dead_letters(cluster, redis_url) == "No dead letters. 0 sessions parked now."
