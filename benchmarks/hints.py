"""What hints add to a search: the service with memory on, beside the same service off, on a real Redis."""

import asyncio
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from statistics import quantiles
from time import perf_counter

import click
from redis.asyncio import Redis

from copilot.memory.exposures import ExposureLog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService, HintsRequest
from language.spelling import normalize
from language.things import thing
from language.vocabulary import BUILT_IN
from ledger.store.keys import profile_key
from ledger.store.table import Table
from schemas.profile import Brands, Ledger, LedgerFact, LedgerPerson, Profile
from shopper_ledger.embedded import redis_server

SHOPPERS = 1_000
FACTS = {
    "owns": ["iphone 17", "kindle", "macbook air", "2015 honda civic", "keurig", "dyson v8"],
    "shoeSize": ["9.5"],
    "clothingSize": ["medium", "32x30"],
    "skinType": ["oily"],
    "diet": ["vegan"],
    "pet": ["beagle"],
}
QUERIES = (
    # None is for someone else, which would end the planner's work early for a whole conversation.
    *("phone case", "desk lamp", "waterproof hiking boots under $100", "slim jeans", "kindle sleeve"),
    *(
        "can you recommend a good moisturizer for the winter?",
        "something cheaper",
        "protein bars",
        "shoe rack",
    ),
)


def full_profile(
    shopper_id: str, held: dict[str, list[str]] = FACTS, brands: Sequence[str] = ("bosch", "hoka")
) -> Profile:
    now = datetime.now(UTC)
    rest = {"sessions": 2, "stated": True, "lastSeenAt": now, "expiresAt": now + timedelta(days=365)}
    facts = [
        LedgerFact.model_validate(
            {"id": value, "key": key, "value": value, "normalized": normalize(key, value)}
            | {"kind": found.kind if key == "owns" and (found := thing(BUILT_IN, value)) else None}
            | rest
        )
        for key, values in held.items()
        for value in values
    ]
    people = [
        LedgerPerson(id=who, person=who, sessions=2, facts=facts[:3]) for who in ("wife", "niece", "dad")
    ]
    ledger = Ledger(facts=facts, candidates=facts[:6], people=people, brands=Brands(liked=[*brands]))
    return Profile(shopper_id=shopper_id, ledger=ledger)


async def measure(url: str, log: ExposureLog, searches: int) -> None:
    async with Redis.from_url(url) as redis:
        await redis.mset(
            {profile_key(f"u{n}"): full_profile(f"u{n}").model_dump_json() for n in range(SHOPPERS)}
        )
        # With the usual timeout, a stall would be cut short and hide from the figures.
        services = [HintService(Table(redis), Rollout.parse(mode), log, timeout=60) for mode in ("off", "on")]
        print("| Earlier messages | Off, p95 | On, p50 | On, p95 | Added at p95 | Searches with a hint |")
        print("|---|---|---|---|---|---|")
        for earlier in (0, 3, 10):
            times: tuple[list[float], list[float]] = ([], [])
            hinted = 0
            for n in range(searches):
                conversation = [QUERIES[(n + back) % len(QUERIES)] for back in range(earlier, 0, -1)]
                body = {
                    "shopperId": f"u{n % SHOPPERS}",
                    "query": QUERIES[n % len(QUERIES)],
                    "conversation": conversation,
                }
                for service, taken in zip(services, times, strict=True):
                    start = perf_counter()
                    answer = await service.hints(HintsRequest.model_validate(body))
                    answer.model_dump_json()
                    taken.append(1000 * (perf_counter() - start))
                hinted += bool(answer.hints)
            off, on = (quantiles(taken, n=100) for taken in times)
            figures = " | ".join(f"{ms:.2f} ms" for ms in (off[94], on[49], on[94], on[94] - off[94]))
            print(f"| {earlier} | {figures} | {hinted / searches:.0%} |")


async def growth(url: str, log: ExposureLog, searches: int) -> None:
    """The cost of a hint where ten times as much is known of the shopper."""
    things = [f"dewalt {noun}" for kind in BUILT_IN.kinds.values() for noun in kind.nouns[:1]]
    little = {"owns": FACTS["owns"][:4], "shoeSize": ["9.5"]}
    much = FACTS | {"owns": [*FACTS["owns"], *things[:38]]}
    async with Redis.from_url(url) as redis:
        for id, held in (("little", little), ("much", much)):
            await redis.set(profile_key(id), full_profile(id, held).model_dump_json())
        service = HintService(Table(redis), Rollout.parse("on"), log, timeout=60)
        seconds = dict.fromkeys(("little", "much"), 0.0)
        for n, id in product(range(searches), seconds):
            start = perf_counter()
            await service.hints(HintsRequest(shopper_id=id, query=QUERIES[n % len(QUERIES)]))
            seconds[id] += perf_counter() - start
    few, many = (1000 * each / searches for each in seconds.values())
    print(
        f"\nA hint takes {few:.2f} ms with 5 facts and {many:.2f} ms with 50: {many / few:.2f} times as long."
    )


@click.command(help=__doc__)
@click.option("--searches", type=click.IntRange(100), default=5_000, show_default=True, help="For each row.")
def main(searches: int) -> None:
    with redis_server() as url, tempfile.TemporaryDirectory() as folder:
        for benchmark in (measure, growth):
            asyncio.run(benchmark(url, ExposureLog(Path(folder) / "exposures.jsonl"), searches))


if __name__ == "__main__":
    main()
