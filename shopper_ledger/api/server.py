"""Runs an app on a socket, inside the caller's event loop."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_GRACE_SECONDS = 5
MAX_HEAD_BYTES = 64 * 1024


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's, which has more to stop than this server."""
        yield


class _Protocol(HttpToolsProtocol):
    """httptools is far faster than h11, but would hold a head of any size in memory."""

    _head: int | None = None
    """The bytes that have come since a head began, until it ends."""

    def on_message_begin(self) -> None:
        self._head = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            self._head += len(data)
        super().data_received(data)
        if (self._head or 0) > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes a free one. Requests wait from now on, until `serve` takes them."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise OSError(f"Cannot listen: {error.strerror}. Choose another address or --port") from None
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until cancelled, then finish the requests in progress."""
    config = uvicorn.Config(
        app,
        # Its access log prints the path, and with it the shopper's id.
        access_log=False,
        log_config=None,
        lifespan="off",
        http=_Protocol,
        ws="none",
        # A caller could otherwise choose the address in its audit line.
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(running)
    finally:
        server.should_exit = True
        await running
