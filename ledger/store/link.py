"""The way to Redis, be it one primary, one that Sentinel names, or a Cluster."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from time import monotonic
from typing import Any, NamedTuple, Self

from redis.asyncio import Redis, RedisCluster, Sentinel, SSLConnection
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    AuthenticationError,
    ConnectionError,
    NoScriptError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TimeoutError,
)

from ledger.store.keys import Keys
from ledger.store.script import Call, Script

# A replica that takes longer is not waited for: the checkpoints make up for what it may miss.
_REPLICA_MILLISECONDS = 500
_REPLICA_LAG_SECONDS = 2
_RECOUNT_SECONDS = 2
_SHARED = ("username", "password", "max_connections", "protocol", "client_name", "ssl_", "socket_")


class Primary(NamedTuple):
    redis: Redis
    slot: int
    """The first of its slots in a Cluster, else 0."""


class Link:
    """Connects on first use, and asks the server whether it is part of a Cluster.

    Every method raises `RedisError` where Redis fails. The clients must return bytes, as they do by default.
    """

    def __init__(self, redis: Redis, *spares: Redis, sentinel: Sentinel | None = None) -> None:
        """`spares` are further nodes of a Cluster, for when the first is down."""
        self.redis = redis
        self._seeds = [redis, *spares]
        self._closing = AsyncExitStack()
        if sentinel:
            self._closing.push_async_callback(sentinel.aclose)
        for seed in self._seeds:
            self._closing.push_async_callback(seed.aclose)
        self._keys: Keys | None = None
        self._cluster: RedisCluster | None = None
        self._asking = asyncio.Lock()
        self._servers: dict[tuple[str, int], Redis] = {}
        self._replicas: dict[Redis, tuple[float, int]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._closing.aclose()

    async def keys(self) -> Keys:
        if self._keys is None:
            async with self._asking:
                self._keys = self._keys or await self._ask()
        return self._keys

    async def ping(self) -> None:
        await self.call("PING")

    async def call(self, *command: Any) -> Any:
        async with self._client() as client:
            return await client.execute_command(*command)

    async def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]:
        """An MGET of keys in any slots."""
        async with self._client() as client:
            values: list[bytes | None] = await (client.mget_nonatomic if self._cluster else client.mget)(keys)
            return values

    async def run(self, script: Script, calls: Sequence[Call], *, durable: bool = False) -> list[Any]:
        """Each call's result. With `durable`, the replicas that keep up have the writes too."""
        async with self._client() as client:
            results = await self._evaluate(client, script, calls, durable)
            if unknown := [at for at, result in enumerate(results) if isinstance(result, NoScriptError)]:
                await client.script_load(script.source)
                again = await self._evaluate(client, script, [calls[at] for at in unknown], durable)
                for at, result in zip(unknown, again, strict=True):
                    results[at] = result
            for result in results:
                if isinstance(result, Exception):
                    raise result
            return results

    async def primaries(self) -> list[Primary]:
        if not (await self.keys()).clustered:
            return [Primary(self.redis, 0)]
        firsts: dict[Redis, int] = {}
        for (slot, _), nodes in sorted((await self.call("CLUSTER SLOTS")).items()):
            firsts.setdefault(self.server(*nodes["primary"]), slot)
        return [Primary(*each) for each in firsts.items()]

    def server(self, host: str, port: int) -> Redis:
        """One server of this deployment, with the same login."""
        if (host, port) not in self._servers:
            self._servers[host, port] = Redis(
                host=host, port=port, **self._login(), retry=Retry(NoBackoff(), 0)
            )
            self._closing.push_async_callback(self._servers[host, port].aclose)
        return self._servers[host, port]

    @staticmethod
    def replicas(info: dict[str, Any]) -> list[dict[str, Any]]:
        """Those in a primary's reply to INFO."""
        return [info[f"slave{n}"] for n in range(info.get("connected_slaves", 0)) if f"slave{n}" in info]

    async def _ask(self) -> Keys:
        for seed in self._seeds:
            try:
                # Unlike INFO, it needs no right.
                hello = await seed.execute_command("HELLO")  # type: ignore[no-untyped-call]
                break
            except (ConnectionError, TimeoutError) as error:
                if seed is self._seeds[-1] or isinstance(error, AuthenticationError):
                    raise
        mode = hello[b"mode"] if isinstance(hello, dict) else hello[hello.index(b"mode") + 1]
        if mode == b"sentinel":
            raise ResponseError("this is a Sentinel; name it as redis+sentinel://HOST:PORT/NAME")
        if mode != b"cluster" and len(self._seeds) > 1:
            raise ResponseError("the URL has several hosts, and this is no Cluster")
        if mode == b"cluster":
            addresses = [each.connection_pool.connection_kwargs for each in self._seeds]
            nodes = [ClusterNode(each["host"], each.get("port", 6379)) for each in addresses]
            self._cluster = RedisCluster(startup_nodes=nodes, require_full_coverage=False, **self._login())
            self._closing.push_async_callback(self._cluster.aclose)
        return Keys(clustered=mode == b"cluster")

    def _login(self) -> dict[str, Any]:
        pool = self.redis.connection_pool
        given = pool.connection_kwargs | {"max_connections": pool.max_connections}
        shared = {name: value for name, value in given.items() if name.startswith(_SHARED)}
        return shared | {"ssl": issubclass(pool.connection_class, SSLConnection)}

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        await self.keys()
        try:
            yield self._cluster or self.redis
        except ReadOnlyError:
            # The pool would keep its connections to a demoted primary. New ones look the name up again.
            await self.redis.connection_pool.disconnect()
            raise
        except RedisClusterException as error:
            cause = error.__cause__
            raise (cause if isinstance(cause, RedisError) else ConnectionError(str(error))) from None

    async def _evaluate(self, client: Any, script: Script, calls: Sequence[Call], durable: bool) -> list[Any]:
        pipe = client.pipeline(transaction=False)
        for keys, arguments in calls:
            pipe.execute_command("EVALSHA", script.sha, len(keys), *keys, *arguments)
        if durable:
            await self._add_waits(pipe, calls)
        # A user without the right to WAIT is left with the checkpoints alone.
        results: list[Any] = await pipe.execute(raise_on_error=False)
        return results[: len(calls)]

    async def _add_waits(self, pipe: Any, calls: Sequence[Call]) -> None:
        """WAIT speaks only for the writes of its own connection, so it goes into their pipeline."""
        if self._cluster is None:
            targets: dict[Redis, dict[str, Any]] = {self.redis: {}}
        else:
            await self._cluster.initialize()
            nodes = [self._cluster.get_node_from_key(call.keys[0]) for call in calls]
            targets = {self.server(n.host, int(n.port)): {"target_nodes": n} for n in nodes if n}
        for primary, target in targets.items():
            if replicas := await self._keeping_up(primary):
                pipe.execute_command("WAIT", replicas, _REPLICA_MILLISECONDS, **target)

    async def _keeping_up(self, primary: Redis) -> int:
        counted, number = self._replicas.get(primary, (0.0, 0))
        if not counted or monotonic() - counted > _RECOUNT_SECONDS:
            try:
                replicas = self.replicas(await primary.info("replication"))
            except ResponseError:
                replicas = []
            except (ConnectionError, TimeoutError):
                # The write will fail too, and that is how a Cluster's client learns of a failover.
                return number
            number = sum(r["state"] == "online" and r["lag"] <= _REPLICA_LAG_SECONDS for r in replicas)
            self._replicas[primary] = monotonic(), number
        return number
