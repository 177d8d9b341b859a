"""The readers' speed against what one would use instead, and what a long message costs.

python -m benchmarks.reader [QUERIES] [--against CHECKOUT] [--gpu]
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from llama_cpp import Llama

from benchmarks.conversion import base_files, convert
from benchmarks.reader_memory import event_lines, worker_megabytes
from extractors.cores import default_threads
from extractors.extractor import Extractor
from extractors.models import ALL_LAYERS, open_reader
from extractors.prompted import form, prompt
from extractors.reader import Reader, Session

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/cases/development.jsonl"
INSTRUCT = "HuggingFaceTB/SmolLM2-360M-Instruct"
FEW = 16
WARM_UP = [["warm socks for my aunt"]]


@dataclass
class Bench:
    threads: int
    gpu_layers: int

    def reader(self, model: str) -> closing[Reader]:
        reader = open_reader(model, gpu_layers=self.gpu_layers, threads=self.threads)
        reader.read(WARM_UP)
        return closing(reader)

    def llama(self, path: Path) -> closing[Llama]:
        threads = {"n_threads": self.threads, "n_threads_batch": self.threads}
        return closing(
            Llama(
                str(path), n_ctx=4096, n_gpu_layers=self.gpu_layers, flash_attn=True, verbose=False, **threads
            )
        )

    def chat_rate(self, path: Path, sessions: Sequence[Session]) -> float:
        """One call a session. The examples stay in the cache from the warm-up on, as they do for us."""
        reply_format: Any = {"type": "json_object", "schema": prompt.json_schema()}
        with self.llama(path) as llama:

            def read(session: Session) -> None:
                chat = prompt.json_chat(session)
                llama.create_chat_completion(
                    chat, response_format=reply_format, temperature=0, max_tokens=256
                )

            read(WARM_UP[0])
            return len(sessions) / seconds(lambda: [read(session) for session in sessions])

    def build_rate(self, checkout: Path, sessions: Sequence[Session]) -> float:
        """That checkout's `build --model compact`, from the start of the process to its end."""
        with TemporaryDirectory() as folder:
            events = Path(folder, "events.jsonl")
            command = [sys.executable, "-m", "shopper_ledger", "build", events, "--model", "compact"]

            def build(some: Sequence[Session]) -> float:
                events.write_text(event_lines(some))
                return seconds(
                    lambda: subprocess.run(
                        [*command, "--threads", str(self.threads)],
                        cwd=checkout,
                        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
                        capture_output=True,
                        check=True,
                    )
                )

            build(WARM_UP)
            return len(sessions) / build(sessions)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def rate(reader: Reader, sessions: Sequence[Session], repeats: int = 1) -> float:
    """Sessions a second. A `Reader` has no cache, so each repeat does all of the work."""
    return len(sessions) / statistics.median(seconds(lambda: reader.read(sessions)) for _ in range(repeats))


def distinct_sessions(queries: Path | None) -> list[Session]:
    """The project's own cases, or a file's queries in sessions of one to three."""
    choose = random.Random(0)
    if queries:
        lines = [line for line in queries.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        found = [choose.sample(lines, choose.choice([1, 1, 2, 3])) for _ in lines]
    else:
        found = [
            s for line in CASES.read_text(encoding="utf-8").splitlines() for s in json.loads(line)["sessions"]
        ]
    distinct = {form.render_session(s): s for s in found if any(map(str.isalnum, "".join(s)))}
    return choose.sample(list(distinct.values()), len(distinct))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(ours: str, against: str, our_rate: float, their_rate: float) -> None:
    row(ours, against, f"{our_rate:.1f}", f"{their_rate:.2f}", f"{our_rate / their_rate:.1f}")


@click.command(help=__doc__)
@click.argument("queries", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Another checkout, whose `build` is timed on a tenth of the sessions.",
)
@click.option("--gpu", is_flag=True, help="Put the prompted models' layers on the GPU, and time qwen3 too.")
@click.option("--threads", type=int, default=default_threads())
@click.option("--sessions", "count", default=10_000, help=f"Sessions to read; the 360M model takes {FEW}.")
def main(queries: Path | None, against: Path | None, gpu: bool, threads: int, count: int) -> None:
    bench = Bench(threads, ALL_LAYERS if gpu else 0)
    many = distinct_sessions(queries)[:count]
    few, some = many[:FEW], many[:400]
    joined = [list(chain(*some[n : n + 40])) for n in range(0, len(some), 40)]
    longest = [[" ".join(chain(*some * 200))[:4000]]]

    with bench.reader("compact") as reader:
        on_some, on_joined = rate(reader, some, 3), rate(reader, joined, 3)
        on_one = statistics.median(rate(reader, [session]) for session in few)
        extractor = Extractor(reader, cache_size=0)
        extractor.extract(WARM_UP)
        long_message = seconds(lambda: extractor.extract(longest), time.process_time)
    on_build = bench.build_rate(ROOT, many)
    with TemporaryDirectory() as folder:
        instruct = Path(folder, "instruct.gguf")
        convert(base_files(INSTRUCT), instruct, name=INSTRUCT)
        with bench.reader(str(instruct)) as prompted:
            on_prompted = rate(prompted, few)
        on_chat = bench.chat_rate(instruct, few)

    print(f"{reader.name}, {threads} threads, GPU: {gpu}, {len(many):,} sessions\n")
    row("Ours", "Against", "Ours, sessions/s", "Theirs", "Ratio")
    row(*["---"] * 5)
    if against:
        on_theirs = bench.build_rate(against, many[: max(1, len(many) // 10)])
        compare("`build` with compact", f"`build` of {against.name}", on_build, on_theirs)
    chat = "`create_chat_completion`, JSON schema, SmolLM2-360M"
    compare("`build` with compact", chat, on_build, on_chat)
    compare("SmolLM2-360M with the Qwen3 prompt", chat, on_prompted, on_chat)
    print()
    row("Measure", "Result")
    row("---", "---")
    row("The reader alone, sessions a second", f"{on_some:.0f}")
    row("One session alone, median", f"{1000 / on_one:.1f} ms")
    row("Cost of a session forty times as long", f"{on_some / on_joined:.0f} times")
    row("A message of 4,000 characters, read and verified", f"{long_message:.2f} CPU-seconds")
    if gpu:
        with bench.reader("qwen3") as qwen3:
            row("qwen3, sessions a second", f"{rate(qwen3, some):.1f}")
    elif sys.platform == "linux":
        row("Peak memory of a worker", f"{worker_megabytes([*some, *longest], threads):.0f} MB")


if __name__ == "__main__":
    main()
