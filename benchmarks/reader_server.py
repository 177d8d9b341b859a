"""A real `llama-server` on loopback."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from extractors.cores import default_threads
from shopper_ledger.embedded import free_port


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
