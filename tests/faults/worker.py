"""The real worker with `RuleReader`, and a kill -9 planted around each step of a commit.

    python -m tests.faults.worker ORDERS

A file in the folder ORDERS that is named for a step makes the worker that next reaches the step die there.
"""

import asyncio
import os
import signal
import sys
from functools import partial
from pathlib import Path

from tests.faults.reader import RuleReader

STEPS = [
    "before-store",
    "after-store",
    "after-keep",
    "after-claim",
    "before-commit",
    "after-commit",
]
CHANGE_STEPS = ["before-settle", "after-take", "before-drop"]


def plant(owner, method, orders):
    original = getattr(owner, method)

    def die_if_ordered(step):
        try:
            (orders / step).unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)

    async def planted(*arguments, **options):
        die_if_ordered(f"before-{method}")
        result = await original(*arguments, **options)
        if result not in ([], {}):
            die_if_ordered(f"after-{method}")
        return result

    setattr(owner, method, planted)


def main(orders):
    # Imported here, because the model's process imports this module again.
    from ledger.store import backlog, outbox
    from ledger.store.table import Table
    from shopper_ledger.cli.commands.worker import WorkerSettings, work
    from shopper_ledger.cli.registry import InputSettings
    from shopper_ledger.cli.settings import KafkaSettings, RedisSettings, RetentionSettings
    from streams.kafka.publisher import Publisher
    from tests.streams.support import suit_the_mock_broker

    if os.environ.get("SHOPPER_LEDGER_TEST_BUILT_IN"):
        suit_the_mock_broker(setattr)
    for owner, method in [
        (Table, "store"),
        (Publisher, "keep"),
        (backlog.Backlog, "claim"),
        (Table, "commit"),
        (backlog.Backlog, "settle"),
        (outbox.Outbox, "take"),
        (outbox.Outbox, "drop"),
    ]:
        plant(owner, method, orders)
    backlog.Timing = partial(backlog.Timing, lease=3, longest_lease=6, retry=0)
    reader = partial(RuleReader, orders)
    asyncio.run(
        work(KafkaSettings(), RedisSettings(), reader, WorkerSettings(), InputSettings(), RetentionSettings())
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
