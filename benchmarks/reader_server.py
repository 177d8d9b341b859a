"""A real `llama-server` on loopback, and the compact reader's job done through it."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from extractors.cores import default_threads
from extractors.prompted import form
from extractors.reader import Session
from shopper_ledger.embedded import free_port

SLOTS = 16


@contextmanager
def llama_server(
    model: Path, *options: str, slots: int, context: int, threads: int | None, gpu_layers: int = 0
) -> Iterator[str]:
    """Yield the URL of a server with `context` tokens for each slot."""
    program = shutil.which("llama-server")
    if program is None:
        raise RuntimeError(
            "llama-server is not on PATH. `make test` installs it; so does conda-forge's llama.cpp."
        )
    port = free_port()
    settings = {
        "model": model,
        "host": "127.0.0.1",
        "port": port,
        "parallel": slots,
        "ctx-size": slots * context,
        "threads": threads or default_threads(),
        "gpu-layers": 999 if gpu_layers < 0 else gpu_layers,
    }
    command = [program, *(part for name, value in settings.items() for part in (f"--{name}", str(value)))]
    with TemporaryFile() as log, subprocess.Popen([*command, *options], stdout=log, stderr=log) as server:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
            while not _healthy(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(
                        f"llama-server did not start:\n{log.read()[-1000:].decode(errors='replace')}"
                    )
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _healthy(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health").is_success
    return False


def compact_replies(url: str, sessions: Sequence[Session]) -> list[str]:
    """The compact reader's prompt, greedily, under the same form as a llama.cpp grammar."""

    def complete(session: Session) -> str:
        text = form.render_session(session)
        request = {
            "prompt": f"<|im_start|>{text}<|im_end|>",
            "grammar": _grammar(session),
            "temperature": 0,
            "n_predict": 48 + len(text),
        }
        return str(client.post(f"{url}/completion", json=request).raise_for_status().json()["content"])

    with httpx.Client(timeout=600) as client, ThreadPoolExecutor(SLOTS) as pool:
        return list(pool.map(complete, sessions))


def _grammar(session: Session) -> str:
    def one_of(words: Iterable[str]) -> str:
        return "(" + " | ".join(json.dumps(f" {word}", ensure_ascii=False) for word in words) + ")"

    # A span is a word, then maybe what was typed up to the end of the next one, and so on.
    starts, rules = [], []
    for m, message in enumerate(map(form.plain, session)):
        words = list(re.finditer(r"\$?\w+", message))
        for w, word in enumerate(words):
            starts.append(f"w{m}-{w}")
            rule = f"w{m}-{w} ::= {json.dumps(word[0], ensure_ascii=False)}"
            if w + 1 < len(words):
                gap = json.dumps(message[word.end() : words[w + 1].start()], ensure_ascii=False)
                rule += f" ({gap} w{m}-{w + 1})?"
            rules.append(rule)
    return "\n".join(
        [
            f'root ::= intent* fact* (" Person" value fact*)* ({one_of(form.TOPICS)} value)*',
            f'intent ::= " Product" value ({one_of(form.FIELDS)} value)* " Again"? (" Mine" | " For" value)?',
            f"fact ::= {one_of(form.STANCES)} {one_of(form.KEYS)} value",
            f'value ::= " " ({" | ".join(starts)})',
            *rules,
        ]
    )
