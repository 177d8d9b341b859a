"""One log line a request. It names the route and not the path, which holds a shopper's id."""

from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streams.telemetry.logs import logger

# Under any other name, `logs.configure` would take it for a library, and thin its lines out.
log = logger("streams.http")


class AccessLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = perf_counter()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", None)
                # Probes come every few seconds, and are news only when they fail.
                if route not in ("alive", "ready") or message["status"] != 200:
                    elapsed = round(1000 * (perf_counter() - start), 1)
                    log.info("request", route=route, status=message["status"], milliseconds=elapsed)
            await send(message)

        await self._app(scope, receive, send_and_log)
