import asyncio
import csv
import io
import json

import pytest
from pyarrow.parquet import read_table
from redis import Redis

from ledger.store.table import Table
from schemas.events import Erase
from shopper_ledger.cli.settings import RedisSettings
from tests.deploy.support import shipped_redis
from tests.ledger.story import day, drain, message
from tests.redis_servers import redis_cluster

SHOPPERS = {
    "u1": "owns=kindle! shoeSize=4@niece! brandLiked=nike! pet=dog sensitive=eczema#health",
    "=1+1": "shoeSize=9.5!",
    "é\u2028{x}": "owns=kindle!",
    "007": "lamp",
}


def fill(settings, shoppers=SHOPPERS):
    async def work():
        async with RedisSettings(**settings).client() as link:
            table = Table(link)
            texts = shoppers | {"unread": "owns=kindle!", "erased": "owns=kindle!"}
            await table.store([message(text, day(0), shopper=id) for id, text in texts.items()], day(0))
            for shopper in [*shoppers, "erased"]:
                await drain(table, day(0), shopper)
            await table.apply(Erase(shopper_id="erased", at=day(1)), day(1))

    asyncio.run(work())


@pytest.fixture
def profiles(cli, redis_url):
    fill({"redis": redis_url})
    return lambda *arguments: cli("profiles", "--redis", redis_url, *arguments)


def by_shopper(result):
    assert result.exit_code == 0, result.stderr
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(found) == len({each["shopperId"] for each in found})
    return {each["shopperId"]: each for each in found}


def test_each_line_is_what_the_search_service_gets(profiles, redis_url):
    with Redis.from_url(redis_url) as redis:
        assert by_shopper(profiles()) == {id: json.loads(redis.get(f"ledger:{id}")) for id in SHOPPERS}


def test_csv_has_a_row_for_each_active_fact_and_no_formula(profiles):
    rows = list(csv.DictReader(io.StringIO(profiles("--format", "csv").stdout)))
    assert sorted((r["shopperId"], r["person"], r["key"], r["value"], r["stated"]) for r in rows) == [
        ("'=1+1", "", "shoeSize", "9.5", "true"),
        ("u1", "", "brandLiked", "nike", ""),
        ("u1", "", "owns", "kindle", "true"),
        ("u1", "niece", "shoeSize", "4", "true"),
        ("é\\u2028{x}", "", "owns", "kindle", "true"),
    ]


def test_parquet_is_told_by_its_suffix_and_keeps_values_and_types(profiles, tmp_path):
    file = tmp_path / "facts.parquet"
    assert profiles("-o", file).exit_code == 0
    rows = read_table(file).to_pylist()
    [row] = [row for row in rows if row["shopperId"] == "=1+1"]
    assert (len(rows), row["value"], row["sessions"], row["lastSeenAt"]) == (5, "9.5", 1, day(0))
    assert file.stat().st_mode & 0o077 == 0


def test_report_counts_shoppers_and_shows_no_value(profiles):
    report = json.loads(profiles("--report", "--json").stdout)
    assert (report["shoppers"], report["byKey"]) == (4, {"owns": 2, "shoeSize": 2, "brandLiked": 1})
    assert (report["shoppersWith"]["fact"], report["shoppersWith"]["nothing"]) == (3, 1)
    assert list(report["byKind"].values()) == [2]
    shown = profiles("--report").stdout
    assert "50.0%" in shown
    assert "kindle" not in shown


def test_failed_export_leaves_the_last_whole_one(profiles, redis_url, tmp_path):
    file = tmp_path / "facts.csv"
    file.write_text("yesterday")
    with Redis.from_url(redis_url) as redis:
        redis.set("ledger:u1", "{")
    result = profiles("-o", file)
    assert (result.exit_code, file.read_text(), list(tmp_path.iterdir())) == (1, "yesterday", [file])
    assert "ledger:u1" in result.stderr


@pytest.mark.parametrize("flags", ["-o all.xlsx", "--report --format csv", "--json --format csv"])
def test_flags_that_contradict_are_refused(profiles, flags):
    assert profiles(*flags.split()).exit_code == 2


def test_empty_redis_gives_files_that_load(cli, redis_url, tmp_path):
    assert by_shopper(cli("profiles", "--redis", redis_url)) == {}
    cli("profiles", "--redis", redis_url, "-o", tmp_path / "none.parquet")
    assert read_table(tmp_path / "none.parquet").num_rows == 0


def test_worker_user_gets_more_shoppers_than_one_batch_holds(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ledger.store.table.PROFILES_A_BATCH", 20)
    many = {f"u{number}": "lamp" for number in range(150)}
    with shipped_redis(tmp_path) as server:
        fill(server.settings("worker"), many)
        variables = {f"SHOPPER_LEDGER_{k.upper()}": v for k, v in server.settings("worker").items()}
        assert by_shopper(cli("profiles", env=variables)).keys() == many.keys()


def test_cluster_gives_the_profiles_of_all_its_nodes(cli):
    with redis_cluster() as cluster:
        fill({"redis": cluster.nodes[0].url})
        assert len({cluster.primary_of(f"ledger:{id}") for id in SHOPPERS}) > 1
        assert by_shopper(cli("profiles", "--redis", cluster.nodes[0].url)).keys() == SHOPPERS.keys()
