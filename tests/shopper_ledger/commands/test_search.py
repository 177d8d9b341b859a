import asyncio
import gzip
import json
import math
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka import AIOKafkaConsumer
from click.testing import CliRunner
from redis import Redis

from schemas.profile import Ledger, LedgerFact, Profile
from shopper_ledger.cli import main

LAMP = {"parent_asin": "a", "title": "Desk Lamp", "price": 1299.5}


def chat(typed, *arguments):
    return CliRunner().invoke(main, ["search", *map(str, arguments)], input=typed, env={"COLUMNS": "200"})


def replies(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def saved(tmp_path, *rows):
    path = tmp_path / "catalog.jsonl"
    path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
    return path


def test_the_chat_lists_explains_and_leaves():
    result = chat("red boots\n/why\n/quit\nlamp\n")
    assert result.exit_code == 0
    assert "Ankle Boots, Red" in result.stdout
    assert "matches “boots”; has “red”" in result.stdout
    assert "Lamp" not in result.stdout


def test_new_starts_another_conversation():
    assert [reply["understood"]["product"] for reply in replies(chat("boots\n/new\nred\n", "--json"))] == [
        "boots",
        "",
    ]


def test_a_gzipped_windows_file_with_a_price_as_text_reads_as_a_clean_one(tmp_path):
    clean = chat("lamp\n", "--json", "--catalog", saved(tmp_path, LAMP))
    path = tmp_path / "export"
    row = {**LAMP, "price": "$1,299.50", "features": None, "store": None, "rating_number": math.nan}
    path.write_bytes(gzip.compress(f"\ufeff{json.dumps(row)}\r\n\r\n".encode()))
    assert replies(chat("lamp\n", "--json", "--catalog", path)) == replies(clean)
    assert replies(clean)[0]["results"][0]["price"] == 1299.5


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "has no products"),
        ([LAMP, LAMP], "has 2 products with the id 'a'"),
        ([LAMP, "{oops"], "line 2: is not valid JSON"),
        ([{"parent_asin": "a"}], "line 1: title"),
        ([{**LAMP, "price": "12,50"}], "line 1: price"),
    ],
)
def test_a_bad_catalog_is_refused_with_its_cause(tmp_path, rows, cause):
    result = chat("lamp\n", "--catalog", saved(tmp_path, *rows))
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_title_cannot_steer_the_terminal(tmp_path):
    result = chat("lamp\n/why\n", "--catalog", saved(tmp_path, {**LAMP, "title": "Lamp \x1b[2J [red]"}))
    assert result.stdout.count(r"Lamp \x1b[2J [red]") == 2


def test_a_shoppers_ledger_is_read_and_their_messages_are_published(redis_url, kafka):
    now = datetime.now(UTC)
    times = {"last_seen_at": now, "expires_at": now + timedelta(days=1)}
    fact = LedgerFact(
        id="f", key="owns", value="pixel 9", normalized="pixel 9", sessions=1, stated=True, **times
    )
    with Redis.from_url(redis_url) as redis:
        redis.set("ledger:u1", Profile(shopper_id="u1", ledger=Ledger(facts=[fact])).model_dump_json())
    prefix = f"{uuid.uuid4().hex}."
    servers = ("--redis", redis_url, "--kafka", kafka, "--topic-prefix", prefix)

    [reply] = replies(chat("phone case\n", "--json", "--shopper", "u1", *servers))

    async def published():
        topic = f"{prefix}search.messages"
        async with AIOKafkaConsumer(topic, bootstrap_servers=kafka, auto_offset_reset="earliest") as consumer:
            return json.loads((await consumer.getone()).value)

    assert all("Pixel 9" in result["title"] for result in reply["results"][:3])
    event = asyncio.run(published())
    assert (event["shopperId"], event["text"]) == ("u1", "phone case")


def test_a_shops_own_topic_is_never_written_to(kafka):
    result = chat("lamp\n", "--shopper", "u1", "--kafka", kafka, "--topic", f"shop.{uuid.uuid4().hex}")
    assert result.exit_code == 2
    assert "never write to a shop's own topic" in result.stderr


def test_a_damaged_profile_gives_plain_search_and_says_so(redis_url):
    with Redis.from_url(redis_url) as redis:
        redis.set("ledger:u1", '{"ledger": 7}')
    result = chat("lamp\n", "--json", "--shopper", "u1", "--redis", redis_url)
    assert replies(result) == replies(chat("lamp\n", "--json"))
    assert "these results use no memory" in result.stderr
