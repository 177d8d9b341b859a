"""Sends the sample history through a running pipeline, and gathers what became of it."""

import asyncio
from datetime import UTC, datetime

from extractors.reader import ModelUnavailable
from schemas.base import Shape
from schemas.private import Prompt
from schemas.profile import Profile
from schemas.verified import Rule
from shopper_ledger.demo import sample
from shopper_ledger.demo.sample import SHOPPER_ID, Search
from shopper_ledger.demo.services import Services
from shopper_ledger.evaluation.counting import count_terms
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.terminal import Report
from streams.kafka.publisher import Publisher
from streams.telemetry.health import Health

_POLL_SECONDS = 0.2


class Dropped(Shape):
    """A value that the model gave and the verifier refused, with the message that it was read from."""

    text: str | None
    rule: Rule
    key: str
    value: str
    reason: str
    weakened: bool


class Outcome(Shape):
    """What `demo --json` prints."""

    model: str
    redis: str
    history: list[Search]
    counting: dict[str, dict[str, int]]
    profile: Profile
    dropped: list[Dropped]
    quarantine: list[Prompt]
    unreadable: list[str | None]
    """Messages for which the model gave no whole reading."""


async def follow(services: Services, reader: RecordingReader, health: Health, report: Report) -> Outcome:
    """`reader` is the running worker's, so that counting starts from the very same readings."""
    history = sample.history()
    events = sample.events(history, datetime.now(UTC))
    async with Publisher.open(services.cluster) as publisher:
        await publisher.publish(events)
    while True:
        explanation = await services.table.explain(SHOPPER_ID, datetime.now(UTC))
        done = sum(message.state != "unread" for message in explanation.messages)
        report(done, len(events))
        if done == len(events):
            break
        # A worker waits out any outage. Here, someone is waiting for the worker.
        if "model" in health.unready():
            raise ModelUnavailable("The model does not answer; the log line above says why. Check --model")
        await asyncio.sleep(_POLL_SECONDS)
    sessions = [search.messages for search in history]
    return Outcome(
        model=reader.name,
        redis="redis-server" if services.redis_url else "fakeredis",
        history=history,
        counting=count_terms(sessions, map(reader.reading_of, sessions)),
        profile=await services.table.profile(SHOPPER_ID) or Profile(shopper_id=SHOPPER_ID),
        dropped=[
            Dropped(text=message.text, **drop.model_dump())
            for message in explanation.messages
            for drop in message.drops
        ],
        quarantine=explanation.prompts,
        unreadable=[message.text for message in explanation.messages if message.state == "parked"],
    )
