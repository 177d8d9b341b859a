import asyncio
import signal
from contextlib import suppress

from shopper_ledger.cli.signals import run_until_stopped


def test_work_that_swallows_its_cancellation_is_cancelled_again():
    finished = []

    async def work():
        signal.raise_signal(signal.SIGTERM)
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(60)
        await asyncio.sleep(60)
        finished.append(True)

    assert run_until_stopped(work(), patience=0.05) == signal.SIGTERM
    assert not finished
