"""Whether Redis can be trusted with the ledgers."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import click
from redis.exceptions import NoPermissionError, RedisError, ResponseError

from ledger.store import deployment, servers
from ledger.store.link import Link
from ledger.store.servers import UnfitRedis
from ledger.store.table import Table
from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import KafkaSettings, RedisSettings
from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.identity import identify

_GRAVITY = ("ok", "unchecked", "warning", "failed")
_NEARLY_FULL = 0.8
_SETTINGS = "Version, AOF and eviction policy"


async def check_redis(settings: RedisSettings, kafka: KafkaSettings) -> list[Finding]:
    try:
        async with settings.client() as client:
            await client.ping()
            return [
                ok("redis", f"It answers at {settings.address}."),
                await _writes(client),
                *await _settings(client),
                *await _owner(client, kafka),
            ]
    except (RedisError, OSError, click.UsageError) as error:
        return [
            failed("redis", "It cannot be used.", mend_for(error)),
            unchecked("redis settings", f"{_SETTINGS} cannot be read without a connection."),
        ]


async def _writes(client: Link) -> Finding:
    try:
        # Hands back nobody. It is a worker's own script, so it meets the same ACL and the same replica.
        await Table(client).backlog.defer([], datetime.now(UTC))
    except ResponseError as error:
        return failed("redis writes", "A worker's script was refused.", mend_for(error))
    return ok("redis writes", "A worker's script runs.")


async def _settings(link: Link) -> list[Finding]:
    """The worst that any primary shows."""
    infos = await servers.inspect(link)
    if not all(infos):
        return [unchecked("redis settings", f"{_SETTINGS} cannot be read: INFO was refused.", "Allow +info.")]
    verdicts = zip(*map(judge, infos), strict=True)
    return [max(findings, key=lambda finding: _GRAVITY.index(finding.status)) for findings in verdicts]


async def _owner(link: Link, kafka: KafkaSettings) -> list[Finding]:
    try:
        await deployment.check(link, await identify(kafka.cluster()), consuming=True)
    except UnfitRedis as error:
        return [failed("redis owner", "A worker would refuse it.", mend_for(error))]
    except (KafkaUnavailable, NoPermissionError, click.UsageError):
        # Other findings tell of these.
        return []
    return [ok("redis owner", "No other deployment uses it.")]


def judge(info: Mapping[str, Any]) -> Iterator[Finding]:
    """Judge a reply to INFO. Hosted servers leave fields out."""
    for check, field, rule in [
        ("redis version", "redis_version", _version),
        ("redis aof", "aof_enabled", _aof),
        ("redis eviction", "maxmemory_policy", _eviction),
        ("redis memory", "used_memory", _memory),
    ]:
        if field in info:
            yield rule(check, info)
        else:
            yield unchecked(check, f"INFO does not give {field}.", "Ask the server's provider.")


def _version(check: str, info: Mapping[str, Any]) -> Finding:
    version = str(info["redis_version"])
    if int(version.partition(".")[0]) < 7:
        return failed(check, f"{version} lacks commands that we use.", "Upgrade to Redis 7.0 or later.")
    return ok(check, f"{version}.")


def _aof(check: str, info: Mapping[str, Any]) -> Finding:
    if not info["aof_enabled"]:
        return failed(
            check,
            "It is off, so a restart loses ledgers and undoes erases.",
            "Run CONFIG SET appendonly yes, and only then put the same in redis.conf.",
        )
    if "err" in (info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status")):
        return failed(check, "Its last write or rewrite failed.", "Free space on its disk; see Redis's log.")
    return ok(check, "It is on.")


def _eviction(check: str, info: Mapping[str, Any]) -> Finding:
    if (policy := info["maxmemory_policy"]) != "noeviction":
        return failed(
            check,
            f"{policy} can drop ledgers, unread sessions and the markers of erases.",
            "Run CONFIG SET maxmemory-policy noeviction, and put the same in redis.conf.",
        )
    return ok(check, "noeviction.")


def _memory(check: str, info: Mapping[str, Any]) -> Finding:
    used, limit = info["used_memory"], info.get("maxmemory")
    if not limit:
        return ok(check, f"{used / 1e6:,.0f} MB in use, with no maxmemory.")
    found = f"{used / 1e6:,.0f} MB of {limit / 1e6:,.0f} MB in use."
    if used < _NEARLY_FULL * limit:
        return ok(check, found)
    verdict = failed if used >= limit else warning
    return verdict(check, found, "Raise maxmemory. A full Redis refuses the workers' writes.")
