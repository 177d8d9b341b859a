"""Runs a reader in a child process, where a hang can be ended and a native crash takes nothing with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from extractors.reader import ModelUnavailable, Reader, Session, Unreadable
from schemas.reading import Reading
from streams.telemetry import logs

log = logs.logger(__name__)

# A restart loads weights that are already on disk.
RELOAD_SECONDS = 300.0


class ModelCrashed(Exception):
    """The model's process died on a batch. Whether a session is at fault is not known yet."""


class IsolatedReader:
    """A `Reader` whose `read` also raises `TimeoutError` and `ModelCrashed`, and works again afterwards.

    `open_reader` is called in the child, so it must be picklable.
    """

    def __init__(self, open_reader: Callable[[], Reader], timeout: float) -> None:
        self.name = ""
        self.gpu_layers = 0
        self.tokens = (0, 0)
        self._open_reader = open_reader
        self._timeout = timeout
        self._child: tuple[BaseProcess, Connection] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def load(self, timeout: float | None = None) -> None:
        """Start the child, and wait until it has the model. Raises `ModelUnavailable`."""
        # A fork would copy Kafka's threads' locks, and CUDA does not survive one.
        context = multiprocessing.get_context("spawn")
        with self._lock:
            if self._closed:
                raise ModelUnavailable("The reader is closed")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(self._open_reader, theirs), name="model")
            with theirs:
                process.start()
            self._child = process, ours
        try:
            self.name, self.gpu_layers = self._exchange(None, timeout)
        except (ModelCrashed, TimeoutError) as error:
            raise ModelUnavailable(f"The model's process failed while loading ({error})") from None
        except ModelUnavailable:
            self._end_child()
            raise

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        if self._child is None or not self._child[0].is_alive():
            self._end_child()
            self.load(RELOAD_SECONDS)
        results, (prompt, reply) = self._exchange([list(session) for session in sessions], self._timeout)
        self.tokens = (self.tokens[0] + prompt, self.tokens[1] + reply)
        return list(results)

    def close(self) -> None:
        """Safe from any thread. A call in flight raises `ModelUnavailable`."""
        with self._lock:
            self._closed = True
            if self._child:
                self._child[0].kill()
                self._child[0].join()

    def _exchange(self, request: list[list[str]] | None, timeout: float | None) -> Any:
        assert self._child
        process, pipe = self._child
        try:
            if request is not None:
                pipe.send(request)
            answered = pipe.poll(timeout)
            answer = pipe.recv() if answered else None
        except (EOFError, OSError):
            process.join(1)
            self._end_child()
            if self._closed:
                raise ModelUnavailable("The reader is closed") from None
            raise ModelCrashed(f"exit code {process.exitcode}") from None
        if not answered:
            self._end_child()
            raise TimeoutError(f"no answer in {timeout:g} s")
        if isinstance(answer, ModelUnavailable):
            raise answer
        return answer

    def _end_child(self) -> None:
        with self._lock:
            if self._child:
                (process, pipe), self._child = self._child, None
                process.kill()
                process.join()
                pipe.close()


def _serve(open_reader: Callable[[], Reader], pipe: Connection) -> None:
    # Ctrl-C and systemd signal the whole group. If we went first, it would look like a session's fault.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    logs.configure()
    try:
        reader = open_reader()
    except ModelUnavailable as error:
        pipe.send(ModelUnavailable(str(error)))
        return
    pipe.send((reader.name, reader.gpu_layers))
    # Any other exception is logged and ends this process: the model's state after one is unknown.
    try:
        while True:
            sessions = pipe.recv()
            before = reader.tokens
            try:
                results = reader.read(sessions)
            except ModelUnavailable as error:
                pipe.send(ModelUnavailable(str(error)))
            else:
                pipe.send((results, (reader.tokens[0] - before[0], reader.tokens[1] - before[1])))
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        # Left to multiprocessing, the traceback would be printed with its message, which may quote a shopper.
        log.error("model raised", exc_info=error)
        raise SystemExit(1) from None


def _die_with_parent() -> None:
    """After kill -9 of the worker, a model in the middle of a batch must not keep the GPU."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os._exit(0)
