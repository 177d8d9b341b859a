import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import redis
from click.testing import CliRunner
from redis.asyncio import Redis

from extractors.extractor import Extractor
from ledger.store import servers
from ledger.store.table import Table
from schemas.events import Erase, Hide, Pause, Resume
from shopper_ledger.cli import main
from tests.deploy.support import DEPLOY, PASSWORDS, ROOT, run, shipped_redis
from tests.faults.reader import RuleReader
from tests.ledger.conversing import converse_and_erase
from tests.streams.support import ago, search


@pytest.fixture
def server(tmp_path):
    with shipped_redis(tmp_path) as server:
        yield server


async def read(table, shopper, *, fail=False):
    now = datetime.now(UTC)
    segments = await table.unread(shopper, now)
    readings = Extractor(RuleReader()).extract([segment.texts for segment in segments])
    await table.commit(
        shopper, {s.id: None if fail else r for s, r in zip(segments, readings, strict=True)}, now
    )


async def remember_kindle(server):
    async with server.login("worker", Redis) as client:
        table = Table(client)
        await table.store([search("u1", "sleeve for my Kindle")], datetime.now(UTC))
        await read(table, "u1")


def worker_commands():
    [rules] = [line for line in (DEPLOY / "redis/users.acl").read_text().splitlines() if " worker " in line]
    return {rule[1:] for rule in rules.split() if rule.startswith("+")}


def cli(server, user, *arguments):
    variables = {f"SHOPPER_LEDGER_{name.upper()}": value for name, value in server.settings(user).items()}
    return CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)


async def test_search_user_reads_profiles_and_nothing_else(server):
    await remember_kindle(server)
    with server.login("admin") as admin, server.login("search") as service:
        assert json.loads(service.get("ledger:u1"))["ledger"]["facts"][0]["value"] == "kindle"
        assert service.mget("ledger:u1", "ledger:u2")[1] is None
        private = [key for key in admin.scan_iter() if key != b"ledger:u1"]
        assert any(key.endswith(b":texts") for key in private)
        refused = [
            *(["GET", key] for key in private),
            *(["MGET", "ledger:u1", key] for key in private),
            *map(str.split, ["KEYS ledger:*", "SCAN 0", "RANDOMKEY", "DBSIZE", "INFO", "SLOWLOG GET"]),
            *map(str.split, ["SET ledger:u1 x", "DEL ledger:u1", "GETDEL ledger:u1", "EXPIRE ledger:u1 1"]),
            *map(str.split, ["MONITOR", "PSUBSCRIBE *", "CLIENT TRACKING on BCAST", "EVAL return 0"]),
        ]
        for command in refused:
            with pytest.raises(redis.exceptions.NoPermissionError):
                service.execute_command(*command)
        rules = admin.acl_getuser("search")
        assert (rules["categories"], rules["keys"], rules["channels"]) == (["-@all"], ["%R~ledger:*"], [])
        assert set(rules["commands"]) == {"+get", "+mget", "+ping", "+select", "+cluster|slots", "+command"}


def test_nobody_gets_in_without_their_own_password(server):
    for login in [
        {},
        {"password": PASSWORDS["admin"]},
        {"username": "worker", "password": PASSWORDS["search"]},
    ]:
        with redis.Redis.from_url(server.url, **login) as client, pytest.raises(redis.AuthenticationError):
            client.get("ledger:u1")


def test_redis_does_not_start_without_passwords(tmp_path):
    command = ["sh", DEPLOY / "redis/start", "--version"]
    result = subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert result.returncode != 0
    assert "REDIS_ADMIN_PASSWORD" in result.stderr


async def test_worker_user_may_run_all_that_the_table_does_and_no_more(server):
    now, later = datetime.now(UTC), datetime.now(UTC) + timedelta(hours=1)
    async with server.login("worker", Redis) as client, server.login("admin", Redis) as admin:
        await admin.config_resetstat()
        table = Table(client)
        for text, session in [("sleeve for my Kindle", None), ("strap for my Garmin", "b"), ("lamp", None)]:
            await table.store([search("u1", text, session)], now, bulk=session is None)
            await read(table, "u1")
        await table.store([search("u2", "lamp")], now)
        for hours in (1, 2):
            assert await table.backlog.claim(now + timedelta(hours=hours)) == ["u2"]
        await table.backlog.defer(["u2"], later)
        for _ in range(3):
            await read(table, "u2", fail=True)
        assert [each async for each in table.backlog.parked()] == [("u2", "s1")]
        await table.unpark("u2", now)
        await table.reread("u1", now)
        assert (await table.backlog.status(now)).unread_shoppers == 2
        assert (await table.export("u1", now)).profile.ledger.facts
        stamp = {"shopper_id": "u1", "at": ago(seconds=1)}
        for command in [Hide(**stamp, session_id="b"), Pause(**stamp), Resume(**stamp), Erase(**stamp)]:
            await table.apply(command, now)
        assert await table.sweep(now + timedelta(days=40)) == 1
        assert await table.profile("u1") is None
        await servers.purge(table.link)

        used = {name.removeprefix("cmdstat_") for name in await admin.info("commandstats")}
        for_clusters = {"cluster|slots", "command", "asking", "exists"}
        assert worker_commands() - used == {"ping", "select", "wait", *for_clusters}
        with pytest.raises(redis.exceptions.NoPermissionError):
            await client.get("another-service:key")


async def test_worker_user_as_first_released_still_serves(server):
    with server.login("admin") as admin:
        admin.execute_command("ACL", "SETUSER", "worker", "-wait", "-bgrewriteaof", "-cluster", "-command")
    await remember_kindle(server)
    with server.login("search") as service:
        assert b"kindle" in service.get("ledger:u1")
    async with server.login("worker", Redis) as client:
        await converse_and_erase(Table(client), "u1")


def test_worker_user_may_run_every_command_that_a_script_names():
    scripts = "".join(path.read_text() for path in (ROOT / "ledger/store/scripts").glob("*.lua"))
    named = {name.lower() for name in re.findall(r"redis\.call\('(\w+)'", scripts)}
    assert "zadd" in named
    assert named <= worker_commands()


def test_commands_work_with_the_shipped_users_and_doctor_tells_them_apart(server, tmp_path):
    events = tmp_path / "events.jsonl"
    events.write_text(search("u1", "sleeve for my Kindle").model_dump_json())
    assert "Stored 1 message" in cli(server, "worker", "backfill", events).stdout

    def verdicts(user):
        findings = json.loads(cli(server, user, "doctor", "--role", "window", "--json").stdout)["findings"]
        return {each["check"]: each["status"] for each in findings if each["check"].startswith("redis")}

    assert set(verdicts("worker").values()) == {"ok"}
    assert verdicts("search") == {"redis": "ok", "redis writes": "failed", "redis settings": "unchecked"}


async def test_ledgers_survive_a_kill_though_the_default_user_is_off(tmp_path):
    with shipped_redis(tmp_path) as server:
        await remember_kindle(server)
    with shipped_redis(tmp_path) as server, server.login("search") as service:
        assert b"kindle" in service.get("ledger:u1")


async def test_backup_restores_as_the_runbook_says(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    with shipped_redis(old) as server:
        await remember_kindle(server)
        with server.login("admin") as admin:
            admin.save()
    new.mkdir()
    backup = shutil.move(old / "dump.rdb", tmp_path / "backup.rdb")
    run("sh", DEPLOY / "redis/restore", backup, new)
    with shipped_redis(new) as server, server.login("search") as service:
        assert b"kindle" in service.get("ledger:u1")


@pytest.mark.parametrize("content", [b"", b"REDIS0010 cut short"])
def test_damaged_backup_leaves_the_data_alone(tmp_path, content):
    (tmp_path / "appendonlydir").mkdir()
    (tmp_path / "backup.rdb").write_bytes(content)
    command = ["sh", DEPLOY / "redis/restore", tmp_path / "backup.rdb", tmp_path]
    assert subprocess.run(command, capture_output=True).returncode != 0
    assert {path.name for path in tmp_path.iterdir()} == {"appendonlydir", "backup.rdb"}
