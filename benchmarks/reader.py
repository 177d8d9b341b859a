"""The reader's speed against what one would use instead, its memory, and the cost of a long session.

python -m benchmarks.reader [QUERIES] [--gpu]
"""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from llama_cpp import Llama

from benchmarks.reader_memory import worker_megabytes
from benchmarks.reader_server import SLOTS, compact_replies, llama_server
from extractors import weights
from extractors.cores import default_threads
from extractors.models import ALL_LAYERS, model_file, open_reader
from extractors.prompted import form, prompt
from extractors.prompted.conversion import convert
from extractors.reader import Reader, Session, Unreadable

CASES = Path(__file__).parents[1] / "tests/cases/development.jsonl"
INSTRUCT = "HuggingFaceTB/SmolLM2-360M-Instruct"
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

    def prompt_rate(self, path: Path, tokens: int) -> float:
        """Tokens a second, in prompts of the length that llama.cpp processes fastest."""

        def rate(size: int) -> float:
            prompts = [range(1000 + n, 1000 + n + size) for n in range(max(1, tokens // size))]
            return len(prompts) * size / seconds(lambda: [(llama.reset(), llama.eval(p)) for p in prompts])

        with self.llama(path) as llama:
            llama.eval(range(64))
            return max(rate(128), rate(512))

    def server_rate(self, path: Path, sessions: Sequence[Session]) -> tuple[float, list[str]]:
        replies: list[str] = []
        with llama_server(
            path, slots=SLOTS, context=512, threads=self.threads, gpu_layers=self.gpu_layers
        ) as url:
            compact_replies(url, WARM_UP)
            return len(sessions) / seconds(lambda: replies.extend(compact_replies(url, sessions))), replies


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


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


def compare(ours: str, against: str, rates: tuple[float, float], target: float) -> None:
    ratio = rates[0] / rates[1]
    row(
        ours,
        against,
        *(f"{r:.2f}" for r in rates),
        f"{ratio:.2f}",
        target,
        "met" if ratio >= target else "missed",
    )


@click.command(help=__doc__)
@click.argument("queries", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--gpu", is_flag=True, help="Put every side's layers on the GPU, and time qwen3 too.")
@click.option("--threads", type=int, default=default_threads())
@click.option(
    "--sessions", "count", default=160, help="Sessions to read; the 360M model's rows take a tenth."
)
def main(queries: Path | None, gpu: bool, threads: int, count: int) -> None:
    bench = Bench(threads, ALL_LAYERS if gpu else 0)
    many = distinct_sessions(queries)[:count]
    few = many[: max(1, len(many) // 10)]
    joined = [
        [message for session in many[n : n + 10] for message in session] for n in range(0, len(many), 10)
    ]
    text = " ".join(message for session in many * 200 for message in session)
    longest = [[text[:1600], text[1600:5600]]]
    compact = model_file("compact")

    with bench.reader("compact") as reader:
        before = reader.tokens
        readings = reader.read(many)
        # Each reply's end token is chosen but never processed.
        tokens = sum(reader.tokens) - sum(before) - len(many)
        on_many, on_few, on_joined = rate(reader, many, 3), rate(reader, few, 3), rate(reader, joined)
        on_one, on_longest = statistics.median(rate(reader, [s]) for s in few), rate(reader, longest)
    limit = bench.prompt_rate(compact, tokens) * len(many) / tokens
    on_server, replies = bench.server_rate(compact, many)
    with TemporaryDirectory() as folder:
        instruct = Path(folder, "instruct.gguf")
        convert(weights.base_files(INSTRUCT), instruct, name=INSTRUCT)
        with bench.reader(str(instruct)) as prompted:
            on_prompted = rate(prompted, few)
        on_chat = bench.chat_rate(instruct, few)
    extras = {}
    if gpu:
        with bench.reader("qwen3") as qwen3:
            extras["qwen3, sessions a second"] = f"{rate(qwen3, many):.1f}"
    elif sys.platform == "linux":
        peak = worker_megabytes([*few, *longest], threads)
        extras["Peak memory of a worker, first use included"] = f"{peak:.0f} MB"

    print(f"{reader.name}, {threads} threads, GPU: {gpu}, {tokens / len(many):.1f} tokens a session\n")
    row("Ours", "Against", "Ours, sessions/s", "Theirs", "Ratio", "Target", "Result")
    row(*["---"] * 7)
    chat = f"`create_chat_completion`, JSON schema, SmolLM2-360M ({len(few)} sessions)"
    compare("compact", chat, (on_few, on_chat), 25)
    compare("SmolLM2-360M with the Qwen3 prompt", chat, (on_prompted, on_chat), 3)
    compare("compact", f"`llama-server`, {SLOTS} slots ({len(many)} sessions)", (on_many, on_server), 1.2)
    compare("compact", f"prompt processing of as many tokens ({len(many)} sessions)", (on_many, limit), 0.6)
    print()
    row("Measure", "Result")
    row("---", "---")
    same = sum(
        not isinstance(r, Unreadable) and form.render(r) == s for r, s in zip(readings, replies, strict=True)
    )
    row("Replies that `llama-server` gives too", f"{same} of {len(many)}")
    row("Replies cut off", sum(isinstance(reading, Unreadable) for reading in readings))
    row("One session alone, median", f"{1000 / on_one:.0f} ms")
    row("Cost of a session ten times as long", f"{on_many / on_joined:.1f} times")
    row("A session of 5,600 characters", f"{1 / on_longest:.1f} s")
    for measure, result in extras.items():
        row(measure, result)


if __name__ == "__main__":
    main()
