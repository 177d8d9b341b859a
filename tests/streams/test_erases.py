"""The ways in which an erase could be lost, or could reach too far."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from schemas.events import Erase, Pause, Resume
from schemas.profile import Profile
from streams.agents import stamps
from streams.agents.recovery import RefusedCommands, replay_letters
from streams.agents.retries import Retries
from streams.agents.window import Intake
from streams.app import Options, running
from streams.kafka import dead_letters, tail
from streams.kafka.corruption import CorruptBatch
from streams.kafka.records import record_time
from tests.streams.support import ago, metric, records, redis_dump, search, until

ERASE = Erase(shopper_id="u1")


def ahead(**period):
    return datetime.now(UTC) + timedelta(**period)


def typed(stages, text, at):
    """As a producer with a clock of its own sends it, to a topic that keeps producers' timestamps."""
    return stages.record(search("u1", text, at=at), at=at)


async def held(stages):
    return [message.text for message in (await stages.table.explain("u1", ago(seconds=0))).messages]


def another_worker(stages):
    return Intake(stages.cluster, stages.table, stages.publisher, Retries(stages.health, "window"))


@pytest.fixture
def twenty_minutes_pass(monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(minutes=20)

    return lambda: monkeypatch.setattr(stamps, "datetime", Later)


@pytest.mark.parametrize("kind", ["ERASE", " Erase "])
@pytest.mark.parametrize("topic", ["messages_topic", "commands_topic"])
async def test_type_counts_in_any_case(stages, cluster, kind, topic):
    await stages.take(search("u1", "quokka lamp"))
    erase = stages.record(json.dumps({"type": kind, "shopperId": "u1"}).encode(), getattr(cluster, topic))
    assert await stages.intake.take([erase]) == ["command"]
    assert await held(stages) == []


@pytest.mark.parametrize("skew", [timedelta(minutes=15), timedelta(days=9000)], ids=["fast", "absurd"])
@pytest.mark.parametrize("topic", ["messages_topic", "commands_topic"])
async def test_erase_from_a_fast_clock_applies_at_once_and_never_reaches_later_searches(
    stages, cluster, skew, topic, twenty_minutes_pass
):
    await stages.take(search("u1", "quokka lamp"))
    at = datetime.now(UTC) + skew
    erase = stages.record(Erase(shopper_id="u1", at=at), getattr(cluster, topic), at)
    assert await stages.intake.take([erase]) == ["command"]
    assert await stages.intake.take([typed(stages, "desk", ahead(seconds=1))]) == ["stored"]
    await another_worker(stages).take([erase])
    twenty_minutes_pass()
    await another_worker(stages).take([erase])
    assert await held(stages) == ["desk"]
    assert len({record.value for record in await records(cluster, cluster.commands_topic)}) == 1
    assert await dead_letters.unresolved(cluster) == []


@pytest.mark.parametrize("order", [(Pause, Resume), (Resume, Pause)])
async def test_commands_from_a_fast_clock_keep_their_order(stages, order):
    await stages.intake.take([stages.record(kind(shopper_id="u1"), at=ahead(minutes=15)) for kind in order])
    assert (await stages.table.explain("u1", ago(seconds=0))).paused == (order[-1] is Pause)


async def test_erase_removes_what_a_fast_clock_sent_before_it_and_nothing_more_when_redelivered(stages):
    before = typed(stages, "quokka lamp", ahead(minutes=2))
    await stages.intake.take([before])
    erase = stages.record(ERASE)
    await another_worker(stages).take([erase])
    await stages.intake.take([typed(stages, "desk", ahead(minutes=3))])
    for intake in (stages.intake, another_worker(stages)):
        assert await intake.take([before, erase]) == ["erased", "command"]
    assert await held(stages) == ["desk"]


async def test_redelivered_erase_that_found_nothing_spares_a_later_search_from_a_fast_clock(stages):
    other = another_worker(stages)
    await other.take([stages.record(search("u2", "rug"))])
    await stages.intake.take([erase := stages.record(ERASE), typed(stages, "desk", ahead(minutes=3))])
    await other.take([erase])
    assert await held(stages) == ["desk"]


async def test_erase_that_its_producer_sends_twice_spares_the_search_between(stages):
    erase = Erase(shopper_id="u1", at=ago(seconds=20))
    await stages.take(erase, search("u1", "desk", at=ago(seconds=10)), erase)
    assert await held(stages) == ["desk"]


async def test_worker_that_lags_goes_by_the_order_in_the_partition(stages):
    batch = [
        typed(stages, "quokka lamp", ago(minutes=45)),
        stages.record(ERASE, at=ago(minutes=60)),
        typed(stages, "desk", ago(minutes=30)),
    ]
    for _ in range(2):
        await stages.intake.take(batch)
        assert await held(stages) == ["desk"]


async def test_backdated_erase_reaches_only_as_far_as_it_says(stages, publisher):
    await stages.intake.take([typed(stages, "rug", ago(hours=3)), typed(stages, "desk", ahead(minutes=2))])
    await stages.take(Erase(shopper_id="u1", at=ago(hours=2)))
    await publisher.submit(Erase(shopper_id="u1", at=ago(hours=1)), stages.table)
    assert await held(stages) == ["desk"]


@pytest.mark.parametrize("way", ["input", "submitted"])
async def test_message_refused_as_future_does_not_come_back_once_its_time_has_come(
    stages, publisher, way, twenty_minutes_pass
):
    early = typed(stages, "quokka lamp", ahead(minutes=15))
    behind = [stages.record(ERASE, at=ago(minutes=1))] if way == "input" else []
    assert (await stages.intake.take([early, *behind]))[0] == "dead_letter"
    if way == "submitted":
        await publisher.submit(ERASE, stages.table)
    twenty_minutes_pass()
    assert await another_worker(stages).take([early]) == ["erased"]


async def test_message_refused_as_future_is_replayed_with_the_time_at_which_it_came(
    stages, cluster, publisher
):
    early = typed(stages, "desk", ahead(minutes=15))
    await stages.intake.take([early])
    [letter] = await dead_letters.unresolved(cluster)
    await another_worker(stages).take([early])
    await dead_letters.resolve(cluster, publisher, [letter])
    await another_worker(stages).take([early])
    assert [m.at for m in (await stages.table.explain("u1", ago(seconds=0))).messages] == [letter.at]
    # The topic was made anew, and this is another record at the same offset.
    assert await another_worker(stages).take([replace(early, at=ahead(hours=1))]) == ["dead_letter"]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b'{"type": "erase"}', "no_shopper"),
        (b'{"type": "erase", "shopperId": "undefined"}', "no_shopper"),
        (b'{"type": "forget", "shopperId": "u1"}', "invalid"),
        (b'{"type": "erase", "shopperId": "u1', "invalid"),
    ],
)
async def test_command_that_cannot_be_applied_is_counted_and_its_letter_says_so(stages, cluster, raw, cause):
    before = metric("commands_failed_total", cause=cause)
    assert await stages.take(raw, b'{"text": 1') == ["dead_letter"] * 2
    assert metric("commands_failed_total", cause=cause) == before + 1
    assert {each.offset: each.command for each in await dead_letters.unresolved(cluster)} == {
        0: True,
        1: False,
    }


async def test_what_a_placeholder_holds_can_still_be_exported_and_erased(stages, publisher):
    await stages.table.store(
        [search("u1", "quokka").model_copy(update={"shopper_id": "guest"})], ago(hours=1)
    )
    assert "quokka" in (await stages.table.export("guest", ago(seconds=0))).model_dump_json()
    await publisher.submit(Erase(shopper_id="guest"), stages.table)
    assert "quokka" not in await redis_dump(stages.table.redis)


async def test_command_that_tripped_is_applied_by_a_replay(stages, cluster, publisher, monkeypatch):
    await stages.take(search("u1", "quokka lamp"))
    await publisher.keep([Erase(shopper_id="u1", at=ago(seconds=0))])
    before = metric("commands_failed_total", cause="internal")
    with monkeypatch.context() as patch:
        patch.setattr(stages.table, "apply", None)
        assert await stages.intake.take(await records(cluster, cluster.commands_topic)) == ["dead_letter"]
    assert metric("commands_failed_total", cause="internal") == before + 1
    assert await replay_letters(cluster, stages.table, await dead_letters.unresolved(cluster)) == {
        "command": 1
    }
    assert await held(stages) == []


async def test_starting_worker_applies_the_commands_that_the_first_release_refused(
    stages, cluster, publisher
):
    await stages.take(search("u1", "quokka lamp"))
    await publisher.keep([Erase(shopper_id="u1", at=ago(seconds=0))])
    [record] = await records(cluster, cluster.commands_topic)
    reason = "event: caused an internal error (ValidationError)"
    letter = {"stage": "window", "reason": reason, "at": ago(seconds=0).isoformat(), **record.source}
    key = f"{record.topic}:{record.partition}:{record.offset}".encode()
    await publisher.send(cluster.dead_letters_topic, [(key, json.dumps(letter).encode())])

    async def resolved():
        return not await dead_letters.unresolved(cluster)

    # Only the retry resolves a letter. This new group would apply the command by itself.
    async with running(cluster, stages.table, None, Options("window")):
        await until(resolved)
    assert await held(stages) == []


async def test_command_that_meets_an_unreadable_record_is_retried_and_an_invalid_one_is_not(
    stages, cluster, publisher, monkeypatch
):
    async def unreadable(command, now):
        Profile.model_validate_json("{}")

    await publisher.keep([Pause(shopper_id="u1", at=ago(seconds=0))])
    await publisher.send(cluster.commands_topic, [(b"key", b'{"type": "forget", "shopperId": "u1"}')])
    before = [metric("commands_failed_total", cause=cause) + 1 for cause in ("unreadable", "invalid")]
    with monkeypatch.context() as patch:
        patch.setattr(stages.table, "apply", unreadable)
        await stages.intake.take(await records(cluster, cluster.commands_topic))
    await RefusedCommands(cluster, stages.table, publisher, stages.health).retry()
    assert (await stages.table.explain("u1", ago(seconds=0))).paused
    assert [metric("commands_failed_total", cause=cause) for cause in ("unreadable", "invalid")] == before
    assert [letter.reason for letter in await dead_letters.unresolved(cluster)] == ["factId: Field required"]


@pytest.mark.parametrize("per_second", [1, 1_000, 1_000_000, 1_000_000_000])
def test_kafka_timestamp_in_any_unit_is_the_right_time(per_second):
    assert record_time(1792602600 * per_second / 1000) == datetime(2026, 10, 21, 17, 10, tzinfo=UTC)


async def test_corrupt_batch_among_the_commands_does_not_hold_up_the_input(stages, cluster, monkeypatch):
    scan = tail.scan

    def corrupt(cluster, topic, only):
        if topic == cluster.commands_topic and 0 in only:
            raise CorruptBatch(topic, 0, 7)
        return scan(cluster, topic, only)

    monkeypatch.setattr(tail, "scan", corrupt)
    assert await stages.take(search("u1", "desk")) == ["stored"]
