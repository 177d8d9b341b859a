"""What to tell the person at the terminal about each failure that is not a bug."""

import redis.exceptions
from pydantic import ValidationError
from redis.asyncio.sentinel import MasterNotFoundError

from extractors.reader import ModelUnavailable
from ledger.core.corrections import SetRefused
from ledger.store.servers import UnfitRedis
from shopper_ledger.terminal import safe
from streams.agents.retries import RegistryUnavailable
from streams.kafka.cluster import KafkaUnavailable

_STORED = ("Profile", "Head", "Arrival", "Page", "Texts", "Controls")
_REDIS = (
    (
        redis.exceptions.AuthenticationError,
        "Redis refused the login. Check the user and password in --redis, or --redis-user and "
        "SHOPPER_LEDGER_REDIS_PASSWORD.",
    ),
    (
        redis.exceptions.NoPermissionError,
        "This Redis user may not do that. The search service's user can only `show`; use the worker's.",
    ),
    (
        MasterNotFoundError,
        "No Sentinel names a primary. Check the hosts and the primary's name in --redis, and "
        "SHOPPER_LEDGER_SENTINEL_PASSWORD.",
    ),
    (redis.exceptions.OutOfMemoryError, "Redis is out of memory. Raise its maxmemory, then run this again."),
    (redis.exceptions.ReadOnlyError, "That Redis is a read-only replica. Point --redis at the primary."),
    (redis.exceptions.BusyLoadingError, "Redis is still loading its data. Run this again when it is done."),
    (
        redis.exceptions.InvalidResponse,
        "The server at --redis does not answer as Redis does. Check the port.",
    ),
)


def advice(error: BaseException) -> str | None:
    """A message that says what to do and holds no secret, or None for a bug, which keeps its traceback."""
    if isinstance(error, BaseExceptionGroup):
        return advice(error.exceptions[0])
    for kind, message in _REDIS:
        if isinstance(error, kind):
            return message
    cause = safe(str(error)).rstrip(".")
    match error:
        case redis.exceptions.RedisError() if "CERTIFICATE_VERIFY_FAILED" in cause:
            return (
                f"Redis's certificate was not accepted ({cause}). Give its authority with --redis-ca, "
                "and use the host name that the certificate was issued for."
            )
        case redis.exceptions.ConnectionError() | redis.exceptions.TimeoutError():
            return (
                f"Cannot reach Redis ({cause}). Check that it is running, and check --redis: "
                "a server with TLS needs rediss://, one without it redis://."
            )
        case redis.exceptions.RedisError():
            return f"Redis refused a command ({cause}). `shopper-ledger doctor` checks the server."
        case ValidationError() if error.title in _STORED:
            return (
                "A record of this shopper's in Redis is damaged, or was written by a later release. "
                "Upgrade, restore a backup, or `erase` the shopper."
            )
        case UnfitRedis() | KafkaUnavailable() | ModelUnavailable() | RegistryUnavailable() | SetRefused():
            return f"{cause}."
        case OSError(filename=str() as path, strerror=str() as reason):
            return f"{safe(path)}: {reason}."
        case OSError():
            return f"{cause}."
    return None
