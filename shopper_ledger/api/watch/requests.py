"""Logs and counts each request. It names the route and not the path, which holds a shopper's id."""

import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from time import perf_counter

from prometheus_client import Counter, Histogram
from pydantic_core import to_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streams.telemetry import metrics
from streams.telemetry.logs import logger

# Under any other name, `logs.configure` would take it for a library, and thin its lines out.
_NAME = "streams.http"
log = logger(_NAME)
_is_logged = logging.getLogger(_NAME).isEnabledFor


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, answered = perf_counter(), False

        async def send_and_record(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                _record(scope, message["status"], perf_counter() - start)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record)
        except Exception:
            # A bug's 500 is sent from outside us.
            if scope["type"] == "http" and not answered:
                _record(scope, 500, perf_counter() - start)
            raise


@cache
def _series(route: str | None, status: int) -> tuple[Counter, Histogram]:
    return metrics.API_REQUESTS.labels(route or "none", status), metrics.API_LATENCY.labels(route or "none")


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", None)
    requests, latency = _series(route, status)
    requests.inc()
    latency.observe(seconds)
    # Probes come every few seconds, and are news only when they fail.
    if _is_logged(logging.INFO) and (route not in ("alive", "ready") or status != 200):
        # Through `log`, this line would take a sixth of a hint's time. It holds nothing to scrub.
        line = {"event": "request", "timestamp": datetime.now(UTC), "level": "info", "logger": _NAME}
        line |= {"route": route, "status": status, "milliseconds": round(1000 * seconds, 1)}
        with suppress(OSError):
            sys.stderr.write(f"{to_json(line).decode()}\n")
