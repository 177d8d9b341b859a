from schemas.events import Erase, Pause, Resume
from streams.agents.recovery import recover, replay
from tests.scripted import ScriptedReader
from tests.streams.support import ago, records, search

NIKON = ScriptedReader({"bag for my Nikon": "Said Own nikon"})
PAUSE, RESUME = Pause(shopper_id="u1", at=ago(minutes=30)), Resume(shopper_id="u1", at=ago(minutes=20))


async def test_recovered_pause_spares_what_was_typed_after_its_resume(stages, cluster, publisher):
    await stages.take(search("u1", "bag for my Nikon", at=ago(minutes=10)))
    # The keys put them in partitions 0 and 3, so the pause is scanned first, in a batch of its own.
    await publisher.send(cluster.commands_topic, [(b"m", PAUSE.model_dump_json().encode())])
    await publisher.send(cluster.commands_topic, [(b"o", RESUME.model_dump_json().encode())])
    await recover(cluster, stages.table)
    await stages.read(NIKON)
    assert await stages.facts("u1") == ["nikon"]


async def test_pause_that_comes_late_with_its_resume_spares_what_was_typed_since(stages):
    await stages.take(search("u1", "bag for my Nikon", at=ago(minutes=10)), PAUSE, RESUME)
    await stages.read(NIKON)
    assert await stages.facts("u1") == ["nikon"]


async def test_replay_takes_only_the_given_offsets_and_the_commands_first(stages, cluster, publisher):
    times = {"before": 50, "erased": 40, "kept": 10, "after": 5}
    await publisher.publish(search("u1", text, at=ago(minutes=age)) for text, age in times.items())
    await publisher.keep([Erase(shopper_id="u1", at=ago(minutes=30))])
    [first, *_] = await records(cluster, cluster.messages_topic)
    [erase] = await records(cluster, cluster.commands_topic)
    ranges = {(first.topic, first.partition): range(1, 3), (erase.topic, erase.partition): range(1)}
    assert await replay(cluster, stages.intake, ranges) == {"erased": 1, "stored": 1}
