"""`shopper-ledger dead-letters`."""

import asyncio
import re
from collections import defaultdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from shopper_ledger import terminal
from shopper_ledger.cli.registry import InputSettings
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options

if TYPE_CHECKING:
    from streams.kafka.dead_letters import DeadLetter

# Each broken JSON record breaks in a place of its own, but they share a cause.
_PLACE = re.compile(r":? \(?(at )?(line \d+ )?column \d+.*")


@click.command()
@click.option("--replay", is_flag=True, help="Take the refused records again, from their source offsets.")
@click.option("--unpark", is_flag=True, help="Give every parked session three more tries.")
@click.option("--reason", default="", metavar="TEXT", help="List or replay only where the reason has this.")
@click.option("--json", "as_json", is_flag=True, help="List each letter, one JSON object a line.")
@options(kafka=KafkaSettings, redis=RedisSettings, feed=InputSettings, policy=PolicySettings)
def command(
    replay: bool,
    unpark: bool,
    reason: str,
    as_json: bool,
    kafka: KafkaSettings,
    redis: RedisSettings,
    feed: InputSettings,
    policy: PolicySettings,
) -> None:
    """List what could not be processed, by reason; replay it or unpark it.

    For --replay, give the feed and policy settings that the workers have. Nothing is written to the input
    topic, and what was replayed or unparked leaves the list.
    """
    from ledger.store.table import Table
    from streams.agents import recovery
    from streams.kafka import dead_letters

    if as_json and (replay or unpark):
        raise click.UsageError("--json is for the list alone.")
    if reason and unpark:
        raise click.UsageError("--unpark takes all parked sessions, so --reason has no use with it.")
    cluster = kafka.cluster()

    async def run() -> None:
        letters = [each for each in await dead_letters.unresolved(cluster) if reason in _said(each)]
        if as_json:
            for letter in letters:
                terminal.print_json(letter)
            return
        if not (replay or unpark):
            _list(letters)
            if redis.redis is None:
                return
        async with redis.client() as client:
            table = Table(client, policy.policy())
            if replay:
                refused = [each for each in letters if each.stage == "window"]
                with feed.decoder(check=True) as decode:
                    outcomes = await recovery.replay_letters(cluster, table, refused, decode)
                names = {"dead_letter": "still refused", "gone": "no longer in Kafka"}
                parts = [f"{number:,} {names.get(name, name)}" for name, number in outcomes.most_common()]
                terminal.show(
                    f"Replayed {terminal.count(len(refused), 'record')}: {', '.join(parts) or 'none'}."
                )
            if unpark:
                number = await recovery.unpark(cluster, table, [e for e in letters if e.stage == "read"])
                terminal.show(f"Unparked {terminal.count(number, 'session')}.")
            if not (replay or unpark):
                parked = (await table.backlog.status(datetime.now(UTC))).parked_sessions
                terminal.show(f"{terminal.count(parked, 'session')} parked now.")

    asyncio.run(run())


def _said(letter: "DeadLetter") -> str:
    return f"command: {letter.reason}" if letter.command else letter.reason


def _list(letters: list["DeadLetter"]) -> None:
    groups = defaultdict(list)
    for letter in letters:
        groups[_PLACE.sub("", _said(letter))].append(letter)
    rows = [
        (f"{len(group):,}", reason, f"{group[-1].at:%Y-%m-%d %H:%M}", group[-1].key.decode())
        for reason, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]
    columns = ("Count", "Reason", "Latest (UTC)", "Its topic:partition:offset")
    terminal.show(terminal.table("Dead letters", columns, rows) if rows else "No dead letters.")
