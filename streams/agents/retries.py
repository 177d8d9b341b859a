"""Waits out Redis and Kafka inside an agent, so that an outage costs time and never a record."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from redis.exceptions import DataError, RedisError

from streams.kafka.cluster import KafkaUnavailable
from streams.telemetry import metrics
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

_Result = TypeVar("_Result")


class RegistryUnavailable(Exception):
    """The schema registry does not answer, or refuses us. The message says what to check."""


def pauses(first: float = 0.1, longest: float = 5.0) -> Iterator[float]:
    """Seconds to wait after each failure in a row."""
    while True:
        yield first
        first = min(2 * first, longest)


def stop_if_cancelled() -> None:
    """Before Python 3.12, asyncio.wait_for in a client library can swallow a cancellation."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


class Retries:
    """Repeats one loop's calls until they succeed. Each call must be safe to repeat."""

    def __init__(self, health: Health, loop: str) -> None:
        self._health = health
        self._loop = loop

    async def __call__(self, call: Callable[[], Awaitable[_Result]]) -> _Result:
        waits = pauses()
        while True:
            stop_if_cancelled()
            self._health.beat(self._loop)
            try:
                result = await call()
            except DataError:
                # The client refused our arguments. Waiting mends nothing.
                raise
            except RedisError as error:
                metrics.REDIS_ERRORS.inc()
                self._mark("redis", ready=False)
                log.warning("redis failed, retrying", loop=self._loop, error=type(error).__name__)
            except KafkaUnavailable as error:
                metrics.KAFKA_ERRORS.inc()
                self._mark("kafka", ready=False)
                log.warning("kafka failed, retrying", loop=self._loop, error=str(error))
            except RegistryUnavailable as error:
                metrics.REGISTRY_ERRORS.inc()
                self._mark("schema registry", ready=False)
                log.warning("schema registry failed, retrying", loop=self._loop, cause=str(error))
            else:
                self._mark("schema registry", ready=True)
                self._mark("redis", ready=True)
                self._mark("kafka", ready=True)
                return result
            await asyncio.sleep(next(waits))

    def _mark(self, service: str, *, ready: bool) -> None:
        # By loop, because a full Redis answers one loop's reads while it refuses another's writes.
        self._health.mark(f"{service} ({self._loop})", ready=ready)
        if service == "redis":
            metrics.REDIS_UP.set(not any(part.startswith("redis") for part in self._health.unready()))
