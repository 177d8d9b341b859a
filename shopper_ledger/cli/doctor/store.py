"""Whether Redis can be trusted with the ledgers."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import click
from redis.asyncio import Redis
from redis.exceptions import NoPermissionError, RedisError, ResponseError

from ledger.store.table import Table
from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import RedisSettings

_NEARLY_FULL = 0.8
_SETTINGS = "Version, AOF and eviction policy"


async def check_redis(settings: RedisSettings) -> list[Finding]:
    try:
        async with settings.client() as client:
            await client.ping()
            return [
                ok("redis", f"It answers at {settings.address}."),
                await _writes(client),
                *await _settings(client),
            ]
    except (RedisError, OSError, click.UsageError) as error:
        return [
            failed("redis", "It cannot be used.", mend_for(error)),
            unchecked("redis settings", f"{_SETTINGS} cannot be read without a connection."),
        ]


async def _writes(client: Redis) -> Finding:
    try:
        # Hands back nobody. It is a worker's own script, so it meets the same ACL and the same replica.
        await Table(client).backlog.defer([], datetime.now(UTC))
    except ResponseError as error:
        return failed("redis writes", "A worker's script was refused.", mend_for(error))
    return ok("redis writes", "A worker's script runs.")


async def _settings(client: Redis) -> list[Finding]:
    # INFO has all that we need. CONFIG GET would show passwords, and hosted servers turn it off.
    try:
        return list(judge(await client.info()))
    except ResponseError as error:
        mend = "Give this user +info." if isinstance(error, NoPermissionError) else "Ask its provider."
        return [unchecked("redis settings", f"{_SETTINGS} cannot be read: INFO was refused.", mend)]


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
    if info.get("cluster_enabled"):
        yield failed("redis mode", "This is Redis Cluster.", "Use one primary, with or without replicas.")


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
