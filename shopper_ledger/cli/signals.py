"""Ends a long-running command in good order, on Ctrl-C and on SIGTERM alike."""

import asyncio
import signal
from collections.abc import Coroutine

_STOPS = (signal.SIGINT, signal.SIGTERM)


def run_until_stopped(work: Coroutine[None, None, None], patience: float = 10) -> signal.Signals | None:
    """Run `work`, and cancel it on a signal, which is returned. A second signal ends the process at once.

    Work that goes on is cancelled again after each `patience` seconds.
    """
    received: list[signal.Signals] = []

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop(number: signal.Signals) -> None:
            received.append(number)
            for each in _STOPS:
                signal.signal(each, signal.SIG_DFL)
            cancel()

        def cancel() -> None:
            # Python 3.11's `wait_for`, which the Kafka and Redis clients use, can swallow a cancellation.
            if task.cancel():
                loop.call_later(patience, cancel)

        for number in _STOPS:
            loop.add_signal_handler(number, stop, number)
        await task

    try:
        asyncio.run(main())
    except asyncio.CancelledError:
        if not received:
            raise
    return received[0] if received else None
