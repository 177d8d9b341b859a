"""Serves the metrics of all the API's processes as one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.multiprocess import MultiProcessCollector

from streams.telemetry import metrics

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


class _Summed(MultiProcessCollector):
    def collect(self) -> list[Metric]:
        """Without a worker's metrics, which are in the files too."""
        ours = {family.name for family in metrics.API_REGISTRY.collect()}
        return [family for family in super().collect() if family.name in ours]  # type: ignore[no-untyped-call]


@contextmanager
def summed() -> Iterator[CollectorRegistry]:
    """The metrics of the processes that are started within."""
    with TemporaryDirectory(prefix="shopper-ledger-metrics-") as folder:
        os.environ[_FOLDER] = folder
        registry = CollectorRegistry()
        _Summed(registry, folder)  # type: ignore[no-untyped-call]
        try:
            yield registry
        finally:
            del os.environ[_FOLDER]


@contextmanager
def exposed(registry: CollectorRegistry, host: str, port: int) -> Iterator[int]:
    """Yields the port."""
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise OSError(f"Cannot serve metrics: {error.strerror}. Choose another --metrics-port") from None
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()
