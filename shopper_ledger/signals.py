"""Ends a long-running command in good order, on Ctrl-C and on SIGTERM alike."""

import asyncio
import signal
from collections.abc import Coroutine

_STOPS = (signal.SIGINT, signal.SIGTERM)


def run_until_stopped(work: Coroutine[None, None, None]) -> signal.Signals | None:
    """Run `work`, and cancel it on a signal, which is returned. A second signal ends the process at once."""
    received: list[signal.Signals] = []

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop(number: signal.Signals) -> None:
            received.append(number)
            for each in _STOPS:
                signal.signal(each, signal.SIG_DFL)
            task.cancel()

        for number in _STOPS:
            loop.add_signal_handler(number, stop, number)
        await task

    try:
        asyncio.run(main())
    except asyncio.CancelledError:
        if not received:
            raise
    return received[0] if received else None
