"""Runs one function in several processes, which start and end together."""

import asyncio
import multiprocessing
import signal
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection

# Requests in progress get 5 s, and then Kafka's last sends 10 s.
_STOP_SECONDS = 20


class ProcessEnded(OSError):
    """We end too, as a lone process would have, for whatever runs us to start us again."""


async def run_together(count: int, work: Callable[[], Awaitable[None]]) -> None:
    """Until cancelled. `work` is pickled, and is cancelled in each process. Raises `ProcessEnded`."""
    context = multiprocessing.get_context("spawn")
    # They stop when our end closes, so they cannot outlive us, even after kill -9.
    theirs, ours = context.Pipe(duplex=False)
    processes = [context.Process(target=_run, args=(work, theirs)) for _ in range(count)]
    try:
        for process in processes:
            process.start()
        await _readable(*(process.sentinel for process in processes))
        raise ProcessEnded("One of the server's processes ended, so all have stopped")
    finally:
        ours.close()
        for process in processes:
            if process.pid:
                process.join(_STOP_SECONDS)
                process.kill()


def _run(work: Callable[[], Awaitable[None]], parent: Connection) -> None:
    # A terminal and systemd signal the whole group, and the parent alone answers for it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    async def main() -> None:
        working = asyncio.ensure_future(work())
        orphaned = asyncio.create_task(_readable(parent.fileno()))
        await asyncio.wait([working, orphaned], return_when=asyncio.FIRST_COMPLETED)
        if not working.cancel():
            working.result()
        await asyncio.wait([working])

    asyncio.run(main())


async def _readable(*descriptors: int) -> None:
    loop, one_is = asyncio.get_running_loop(), asyncio.Event()
    for descriptor in descriptors:
        loop.add_reader(descriptor, one_is.set)
    try:
        await one_is.wait()
    finally:
        for descriptor in descriptors:
            loop.remove_reader(descriptor)
