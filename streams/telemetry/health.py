"""Whether the loops turn and their services answer, and the HTTP server that says so."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from streams.telemetry.metrics import REGISTRY

STALL_SECONDS = 120.0


class Health:
    """Written by the event loop and read by the server's threads, which still answer when it is blocked."""

    def __init__(self) -> None:
        self._deadlines: dict[str, float] = {}
        self._ready: dict[str, bool] = {"started": False}

    def beat(self, loop: str, within: float = STALL_SECONDS) -> None:
        """This loop has turned, and will again within so many seconds.

        A loop that retries a service keeps beating: restarting us would not bring the service back.
        """
        self._deadlines[loop] = monotonic() + within

    def mark(self, part: str, *, ready: bool) -> None:
        self._ready[part] = ready

    def stalled(self) -> list[str]:
        """The loops that broke their promise. If there is one, the process should be restarted."""
        return [loop for loop, deadline in self._deadlines.copy().items() if deadline < monotonic()]

    def unready(self) -> list[str]:
        """All that keeps the worker from working."""
        return [part for part, ready in self._ready.copy().items() if not ready] + self.stalled()


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """Probes come every few seconds, and are no news."""


@contextmanager
def serving(health: Health, host: str, port: int) -> Iterator[int]:
    """Serve /metrics, /healthz and /readyz, and yield the port."""
    metrics = make_wsgi_app(REGISTRY)
    probes = {"/healthz": health.stalled, "/readyz": health.unready}

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            body: Iterable[bytes] = metrics(environ, start_response)
            return body
        if path not in probes:
            status, text = "404 Not Found", "Try /metrics, /healthz or /readyz."
        elif faults := probes[path]():
            status, text = "503 Service Unavailable", f"waiting for: {', '.join(faults)}"
        else:
            status, text = "200 OK", "ok"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]

    with make_server(host, port, application, ThreadingWSGIServer, _Quiet) as server:
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
