"""Calls the model off the event loop, and finds out whose fault a failure is."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import TypeVar

from extractors.extractor import Extractor
from extractors.reader import ModelUnavailable, Reader, Session, Unreadable
from language.vocabulary import Vocabulary
from schemas.verified import VerifiedReading
from streams.agents.isolation import RELOAD_SECONDS, ModelCrashed
from streams.agents.retries import pauses
from streams.telemetry import metrics
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

Result = VerifiedReading | Unreadable
_Value = TypeVar("_Value")

_CANARY = [["desk lamp"]]


class Model:
    """Only an `IsolatedReader` can be stopped when it hangs. Any other then shows as a stalled loop."""

    def __init__(self, reader: Reader, health: Health, timeout: float, vocabulary: Vocabulary) -> None:
        self.up = True
        self._reader = reader
        self._extractor = Extractor(reader, vocabulary)
        self._health = health
        self._allowance = 2 * timeout + RELOAD_SECONDS
        self._thread = ThreadPoolExecutor(1, "model")
        self._tokens = reader.tokens
        self._mark(up=True)
        metrics.GPU_LAYERS.labels(reader.name).set(reader.gpu_layers)

    async def read(self, sessions: Sequence[Session]) -> dict[int, Result]:
        """Results by position. A session without one met an outage, and is not to blame.

        When a batch fails, we ask for a session that any working model can read. If that fails too, the
        model is out. If not, each session is read alone, so that a bad one takes no other with it.
        """
        started = monotonic()
        try:
            results = await self._call(lambda: self._extractor.extract(sessions))
        except Exception as error:
            return await self._after_failure(sessions, error)
        metrics.MODEL_LATENCY.observe(monotonic() - started)
        metrics.MODEL_BATCH.observe(len(sessions))
        return dict(enumerate(results))

    async def recovered(self) -> None:
        """Return once the model answers."""
        waits = pauses(0.5, 15.0)
        while not self.up:
            await asyncio.sleep(next(waits))
            await self._ask_canary()

    async def close(self) -> None:
        """Wait for the call in flight: freeing a model under it would crash the process."""
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)
        for gauge in (metrics.MODEL_UP, metrics.GPU_LAYERS):
            gauge.remove(self._reader.name)

    async def _after_failure(self, sessions: Sequence[Session], error: Exception) -> dict[int, Result]:
        cause = self._report(error, len(sessions))
        await self._ask_canary()
        if len(sessions) == 1:
            # A busy server refuses one call and takes the next.
            blamed = self.up and not isinstance(error, ModelUnavailable)
            return {0: Unreadable(f"{cause} on this session, while others are read")} if blamed else {}
        results: dict[int, Result] = {}
        for index, session in enumerate(sessions):
            if self.up and (alone := await self.read([session])):
                results[index] = alone[0]
        return results

    async def _ask_canary(self) -> None:
        try:
            await self._call(lambda: self._reader.read(_CANARY))
        except Exception as error:
            self._report(error, 0)
            self._mark(up=False)
        else:
            if not self.up:
                log.info("model is back")
            self._mark(up=True)

    async def _call(self, work: Callable[[], _Value]) -> _Value:
        self._health.beat("read", within=self._allowance)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            before, self._tokens = self._tokens, self._reader.tokens
            for kind, old, new in zip(("prompt", "reply"), before, self._tokens, strict=True):
                metrics.MODEL_TOKENS.labels(kind).inc(max(0, new - old))

    def _report(self, error: Exception, sessions: int) -> str:
        if isinstance(error, ModelUnavailable):
            cause = "unavailable"
        else:
            cause = "timeout" if isinstance(error, TimeoutError) else "crash"
        metrics.MODEL_ERRORS.labels(cause).inc()
        if isinstance(error, ModelUnavailable | ModelCrashed):
            # We word these ourselves, and never with a shopper's text.
            log.warning("model failed", cause=cause, sessions=sessions, detail=str(error))
        else:
            log.warning("model failed", cause=cause, sessions=sessions, exc_info=error)
        return cause

    def _mark(self, *, up: bool) -> None:
        self.up = up
        self._health.mark("model", ready=up)
        metrics.MODEL_UP.labels(self._reader.name).set(up)
