"""Cost of one more message to an endless session: its 100th against its 10,000th.

The reader is scripted. Messages are stored, read, verified and merged in this process, in turns between the
short and the long session.
"""

import argparse
import asyncio
from datetime import UTC, datetime, timedelta
from statistics import mean
from time import perf_counter

from benchmarks.scale_rig import message, new_table, print_table, read, store
from extractors.extractor import Extractor
from schemas.events import Message
from tests.faults.reader import RuleReader

PROBES = 40
_START = datetime.now(UTC) - timedelta(days=6)


def nth(shopper: str, session: str | None, number: int) -> Message:
    at = _START + timedelta(seconds=20 * number)
    return message(shopper, 0, number).model_copy(update={"session_id": session, "at": at})


async def compare(session: str | None, sizes: tuple[int, int]) -> tuple[str, ...]:
    extractor = Extractor(RuleReader(), cache_size=0)
    times: dict[int, list[float]] = {size: [] for size in sizes}
    async with new_table() as (table, _):
        for size in sizes:
            await store(table, (nth(f"u{size}", session, number) for number in range(size - PROBES // 2)))
            await read(table, f"u{size}", extractor)
        for step in range(-PROBES // 2, PROBES // 2):
            for size, seconds in times.items():
                started = perf_counter()
                await store(table, [nth(f"u{size}", session, size + step)])
                await read(table, f"u{size}", extractor)
                seconds.append(perf_counter() - started)
    short, long = (1000 * mean(seconds) for seconds in times.values())
    return "with an id" if session else "without one", f"{short:.1f}", f"{long:.1f}", f"{long / short:.2f}"


async def main(messages: int) -> None:
    rows = [await compare(session, (100, messages)) for session in ("robot", None)]
    print_table(("A session (scripted reader)", "ms, 100th message", f"ms, {messages:,}th", "Ratio"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    asyncio.run(main(parser.parse_args().messages))
