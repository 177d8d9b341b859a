"""Times every command and route, on a small input and on one ten times the usual size.

    python -m benchmarks.everything MESSAGES CATALOG

MESSAGES has a real message a line, and CATALOG is JSON Lines of at least 50,000 products. The usual size is a
file of 2,000 messages, a shopper with 134, and 5,000 products. A command's time includes its start.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import click
import httpx
from redis.asyncio import Redis

from benchmarks.copilot.protocol import rows
from benchmarks.hints_load import TOKEN, server
from benchmarks.scale_rig import PATIENCE, drained, print_table, worker
from ledger.store.table import Table
from shopper_ledger.cli import main as cli
from shopper_ledger.embedded import redis_server
from shopper_ledger.feeds.files import FILE, lines
from streams.kafka.cluster import Cluster
from tests.kafka_servers import kafka_node
from tests.streams.support import until

REPEATS = 9


class Size(NamedTuple):
    messages: int
    history: int
    products: int


SIZES = {"small": Size(100, 10, 500), "large": Size(20_000, 1_340, 50_000)}


def write(path: Path, records: Iterable[object]) -> Path:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def events(texts: list[str], size: Size) -> Iterator[dict[str, object]]:
    """Shopper `u` has the long history. The others have ten messages each."""
    start = datetime.now(UTC) - timedelta(days=300)
    for n, text in enumerate(["I wear size 9 shoes", "prenatal vitamins", *texts[2 : size.messages]]):
        at = datetime.now(UTC) - timedelta(hours=1) if n < 2 else start + timedelta(hours=n % 1340 * 5)
        shopper = "u" if n < size.history else f"u{n // 10}"
        yield {"shopperId": shopper, "sessionId": f"s{n // 2}", "text": text, "at": at.isoformat()}


class Run:
    """One size, on a Redis and topics of its own."""

    def __init__(self, folder: Path, brokers: str, redis: str, name: str) -> None:
        self.folder, self.redis, self.cluster = folder, redis, Cluster(brokers, topic_prefix=f"{name}.")
        self.seconds: dict[str, float] = {}
        settings = {"KAFKA": brokers, "REDIS": redis, "TOPIC_PREFIX": f"{name}.", "MODEL": "compact"}
        os.environ |= {f"SHOPPER_LEDGER_{key}": value for key, value in settings.items()}
        os.environ["SHOPPER_LEDGER_INDEXES"] = str(folder)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[name] = perf_counter() - started

    def command(self, *arguments: object, note: str = "", typed: str = "", status: int = 0) -> str:
        command = [sys.executable, "-m", "shopper_ledger", *map(str, arguments)]
        with self.timing(f"`{arguments[0]}`{note}"):
            done = subprocess.run(command, input=typed, capture_output=True, text=True)
        if done.returncode != status:
            raise click.ClickException(f"{arguments[0]} ended with {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def route(self, name: str, call: Callable[[int], httpx.Response]) -> None:
        self.seconds[f"`{name}`"] = median(
            call(n).raise_for_status().elapsed.total_seconds() for n in range(REPEATS)
        )

    async def work(self, count: int) -> None:
        async with Redis.from_url(self.redis) as redis:
            with (
                self.timing("`worker`, to the last ledger"),
                worker(self.cluster, self.redis, ("shopper_ledger", "worker")) as process,
            ):
                await until(lambda: process.ready() and process.metric("events_total") >= count, PATIENCE)
                await drained(Table(redis))

    def on_files(self, file: Path, catalog: Path, texts: list[str]) -> None:
        self.command("build", file, "--json")
        self.command("build", file, "--report", note=" --report")
        cases = ({"id": n, "sessions": [[text]]} for n, text in enumerate(texts[: len(texts) // 4]))
        self.command("eval", write(self.folder / "cases", cases))
        arms = ["on", "control"]
        shown = (
            {"queryId": n, "shopper": n // 3, "arm": arms[n // 3 % 2], "hasHint": True}
            for n in range(len(texts) * 5)
        )
        clicks = ({"queryId": n, "type": "click"} for n in range(0, len(texts) * 5, 7))
        self.command("experiment", write(self.folder / "shown", shown), write(self.folder / "clicks", clicks))
        for note in (", first start", ", second start"):
            self.command("search", "--catalog", catalog, typed="desk lamp\n", note=note)
        self.command("demo", "--json")
        if find_spec("torch"):
            self.command(
                "train", "--resume", "compact", "--steps", 10, "--out", self.folder, note=", 10 steps"
            )

    def on_servers(self, file: Path, count: int) -> None:
        self.command("publish", file)
        asyncio.run(self.work(count))
        for name in ("show", "explain", "export", "prompts"):
            self.command(name, "u")
        self.command("profiles")
        self.command("profiles", "--format", "csv", note=" as CSV")
        self.command("mcp", "--shopper", "u", note=", start and stop")
        self.command("doctor")
        self.command("dead-letters")
        self.command("skip", f"{self.cluster.messages_topic}:0:0", status=1, note=", refused")

    def changing(self, file: Path) -> None:
        explained = json.loads(self.command("explain", "u", "--json", note=" --json"))
        self.command("set", "u", "shoeSize", "10")
        self.command("forget", "u", explained["entries"][0]["id"])
        self.command("consent", "u", explained["prompts"][0]["id"], "--accept")
        self.command("hide", "u", "--session", "s1")
        self.command("pause", "u")
        self.command("resume", "u")
        self.command("reread", "--all")
        self.command("recover")
        self.command("backfill", file, "--max-backlog", 100_000)
        self.command("erase", "u", "--yes")

    def over_http(self, catalog: Path, texts: list[str]) -> None:
        started = perf_counter()
        with server(self.redis, self.cluster.brokers, "--catalog", str(catalog), "--publish") as (port, _):
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60
            ) as api:
                _await_start(api)
                self.seconds["`serve`, to its first answer"] = perf_counter() - started
                self.routes(api, texts)

    def routes(self, api: httpx.Client, texts: list[str]) -> None:
        own = [f"/v1/shoppers/u/{part}" for part in ("profile", "explanation", "prompts", "export")]
        for path in ("/", "/healthz", "/readyz", "/v1/features", *own):
            self.route(f"GET {path.replace('/u/', '/ID/')}", lambda _, path=path: api.get(path))
        earlier = [text[:60] for text in texts[: len(texts) // 700]]
        bodies: dict[str, Callable[[int], dict[str, object]]] = {
            "hints": lambda n: {"query": "running shoes", "conversation": earlier},
            "search": lambda n: {"sessionId": f"c{n}", "query": texts[n]},
            "messages": lambda n: {"text": texts[n]},
            "commands/preview": lambda n: {"type": "hide", "sessionId": "s0"},
            "commands": lambda n: {"type": "forget", "factId": f"f{n}"},
            "mcp-tokens": lambda n: {},
        }
        for name, body in bodies.items():
            path = f"/v1/{name}"
            self.route(
                f"POST {path}",
                lambda n, path=path, body=body: api.post(path, json={"shopperId": "u"} | body(n)),
            )
        token = api.post("/v1/mcp-tokens", json={"shopperId": "u"}).json()["token"]
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_profile"}}
        self.route("POST /mcp", lambda _: api.post("/mcp", json=call, headers=headers))


def _await_start(api: httpx.Client) -> None:
    for _ in range(6_000):
        try:
            api.get("/healthz")
            return
        except httpx.TransportError:
            sleep(0.02)
    raise click.ClickException("serve did not start.")


@click.command(help=__doc__)
@click.argument("messages", type=FILE)
@click.argument("catalog", type=FILE)
def main(messages: Path, catalog: Path) -> None:
    texts, products, found = [text for _, text in lines(messages)], rows(catalog), []
    random.Random(0).shuffle(texts)
    with kafka_node() as brokers:
        for name, size in SIZES.items():
            with TemporaryDirectory() as folder, redis_server() as redis:
                run, own = Run(Path(folder), brokers, redis, name), texts[: size.messages]
                file = write(run.folder / "events.jsonl", events(own, size))
                shop = write(run.folder / "catalog.jsonl", products[: size.products])
                run.on_files(file, shop, own)
                run.on_servers(file, size.messages)
                run.over_http(shop, own)
                run.changing(file)
                found.append(run.seconds)
    small, large = found
    print_table(
        ["Milliseconds", "Small", "Large"],
        ([n, f"{small[n] * 1000:,.0f}", f"{large[n] * 1000:,.0f}"] for n in small),
    )
    timed = {name.split("`")[1] for name in small}
    print("Not timed:", ", ".join(sorted(set(cli.list_commands(click.Context(cli))) - timed)) or "nothing")


if __name__ == "__main__":
    main()
