"""Requests a second of `POST /v1/hints`, beside empty routes of the same `serve`, all on loopback.

It starts its own Redis, Kafka and server. Each client sends its next request when it has an answer.
"""

import asyncio
import itertools
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex
from statistics import quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import click
from redis import Redis

from benchmarks.hints import FACTS, QUERIES, full_profile
from benchmarks.scale_rig import print_table
from language.lexicon import load
from language.vocabulary import BUILT_IN, line_of
from ledger.store.keys import profile_key
from shopper_ledger.embedded import free_port, kafka_cluster, redis_server

TOKEN = token_hex(16)
TIMEOUT_SECONDS = 1
ROUNDS = 3
SHOPPERS = 5_000
_LENGTH = re.compile(rb"content-length: (\d+)")


@dataclass
class Tally:
    seconds: float = 0
    cpu: float = 0
    waits: list[float] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return self.outcomes["answered"] / self.seconds


class Client(asyncio.Protocol):
    """Bare, since an HTTP library would cost more than the server does, and on the same cores."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport, self.buffer = transport, b""

    def run(self, requests: Iterator[bytes], tally: Tally, end: float) -> asyncio.Future[None]:
        self.requests, self.tally, self.end = requests, tally, end
        self.done = asyncio.get_running_loop().create_future()
        self.send()
        return self.done

    def send(self) -> None:
        self.sent = perf_counter()
        self.transport.write(next(self.requests))

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, whole, body = self.buffer.partition(b"\r\n\r\n")
        if not whole or len(body) < int(_LENGTH.search(head)[1]):
            return
        self.buffer, now, status = b"", perf_counter(), int(head[9:12])
        late = now - self.sent > TIMEOUT_SECONDS or b"ledger_unavailable" in body
        self.tally.outcomes["late" if late else {200: "answered", 503: "shed"}.get(status, "failed")] += 1
        self.tally.outcomes["hinted"] += b"factId" in body
        self.tally.waits.append(now - self.sent)
        self.send() if now < self.end else self.done.set_result(None)


def request(path: str, body: object = None) -> bytes:
    content = json.dumps(body) if body else ""
    return (
        f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
    ).encode()


def profiles(pick: random.Random) -> dict[str, str]:
    """By key. Each has its own things and brands, so that no cache of values can help."""
    lines = sorted(line_of(line) for kind in BUILT_IN.kinds.values() for line in kind.lines)
    brands, stored = sorted(BUILT_IN.keys["brandLiked"].values), {}
    for number in range(SHOPPERS):
        owns = [f"{line} {pick.randrange(2, 900)}" for line in pick.sample(lines, len(FACTS["owns"]) - 1)]
        facts = FACTS | {"owns": [f"iphone {pick.randrange(11, 18)}", *owns]}
        profile = full_profile(f"u{number}", facts, pick.sample(brands, 2))
        stored[profile_key(profile.shopper_id)] = profile.model_dump_json()
    return stored


def searches(pick: random.Random, count: int, queries: Sequence[str]) -> list[bytes]:
    """One in five follows one or two earlier messages."""
    entries = [*BUILT_IN.kinds.values(), *BUILT_IN.keys.values()]
    goods = sorted({name for entry in entries for name in entry.goods})
    qualities = ["", *sorted(load("things")["color"]), "cheap", "lightweight", "best", "small", "durable"]

    def query() -> str:
        if queries:
            return pick.choice(queries)
        budget = pick.choice(["", f" under ${pick.randrange(10, 500)}"])
        return f"{pick.choice(qualities)} {pick.choice(pick.choice([goods, QUERIES]))}{budget}"

    def search() -> object:
        earlier = [query() for _ in range(pick.choices((0, 1, 2), (8, 1, 1))[0])]
        return {"shopperId": f"u{pick.randrange(SHOPPERS)}", "query": query(), "conversation": earlier}

    return [request("/v1/hints", search()) for _ in range(count)]


def cpu_seconds(pid: int) -> float:
    """Of a process and its children. It needs Linux."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(c)) for c in children)


@contextmanager
def server(redis_url: str, kafka: str, *options: str) -> Iterator[tuple[int, int]]:
    """Its port and process id. Logs, exposures and metrics are all on, as in production."""
    port = free_port()
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        command = [sys.executable, "-m", "shopper_ledger", "serve", "--redis", redis_url, "--kafka", kafka]
        command += ["--port", str(port), "--metrics-port", str(free_port()), "--admin-token", TOKEN]
        command += ["--memory", "on", "--exposures", f"{folder}/exposures", *options]
        with subprocess.Popen(command, stderr=log) as process:
            try:
                yield port, process.pid
            finally:
                process.terminate()


async def drive(port: int, requests: Iterator[bytes], tally: Tally, clients: int, seconds: float) -> None:
    connect, connected = asyncio.get_running_loop().create_connection, []
    async with asyncio.timeout(seconds + 120):
        while len(connected) < clients:
            try:
                connected.append((await connect(Client, "127.0.0.1", port))[1])
            except ConnectionRefusedError:
                await asyncio.sleep(0.1)
        start = perf_counter()
        await asyncio.gather(*[client.run(requests, tally, start + seconds) for client in connected])
    tally.seconds += perf_counter() - start
    for client in connected:
        client.transport.close()


@click.command(help=__doc__)
@click.option("--clients", type=click.IntRange(1, 4_000), default=256, show_default=True)
@click.option("--seconds", type=click.FloatRange(0.3, 60), default=15, show_default=True, help="A row.")
@click.option("--processes", type=click.IntRange(1), help="By default, those of `serve`.")
@click.option("--queries", type=click.File(), help="One a line. By default, composed from the vocabulary.")
def main(clients: int, seconds: float, processes: int | None, queries: Iterator[str] | None) -> None:
    pick, texts = random.Random(1), [line.strip() for line in queries or ()]
    stored = profiles(pick)
    routes = {
        "`/v1/features`: empty": itertools.repeat(request("/v1/features")),
        "`/healthz`: empty, and not logged": itertools.repeat(request("/healthz")),
        "`/v1/hints`": itertools.cycle(searches(pick, int(10_000 * seconds), texts)),
    }
    tallies = {name: Tally() for name in routes}
    options = ["--processes", str(processes)] if processes else []
    with redis_server() as url, kafka_cluster() as kafka, server(url, kafka, *options) as (port, pid):
        with Redis.from_url(url) as redis:
            redis.mset(stored)
        for requests in routes.values():
            asyncio.run(drive(port, requests, Tally(), clients, min(seconds, 1)))
        # In turns, so that a busy moment of the machine does not fall on one route.
        for name in [*routes] * ROUNDS:
            before = cpu_seconds(pid)
            asyncio.run(drive(port, routes[name], tallies[name], clients, seconds / ROUNDS))
            tallies[name].cpu += cpu_seconds(pid) - before
    *_, hints = tallies.values()
    print_table(
        [
            f"{clients} clients",
            "Answers a second",
            "Hints against it",
            "CPU ms each",
            "p99 ms",
            "Timed out",
            "503",
            "Failed",
        ],
        [
            [name, f"{t.rate:,.0f}", f"{hints.rate / t.rate:.2f}", f"{1000 * t.cpu / len(t.waits):.3f}"]
            + [f"{1000 * quantiles(t.waits, n=100)[98]:.0f}"]
            + [t.outcomes[outcome] for outcome in ("late", "shed", "failed")]
            for name, t in tallies.items()
        ],
    )
    print(f"{SHOPPERS:,} profiles of {sum(map(len, stored.values())) / SHOPPERS / 1000:.1f} kB.")
    print(f"{hints.outcomes['hinted'] / len(hints.waits):.0%} of the searches got a hint.")
    print(f"Timed out: over {TIMEOUT_SECONDS} s, or `ledger_unavailable`.")


if __name__ == "__main__":
    main()
