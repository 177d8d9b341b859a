import asyncio
import json
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from extractors.prompted.server import ServerReader
from extractors.reader import ModelUnavailable
from ledger.store.keys import Keys
from streams.kafka import dead_letters
from tests.scripted import ScriptedReader
from tests.streams.support import metric, search, until


def form(value):
    return json.dumps({"shopperFacts": [{"key": "owns", "value": value, "confidence": "stated"}]})


@pytest.fixture
def server():
    """An OpenAI-compatible server that answers with its `status` and `reply`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            server.calls += 1
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": server.reply}}]}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.reply, server.calls = 200, "", 0
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        with closing(ServerReader(f"http://127.0.0.1:{server.server_port}/v1", pauses=())) as server.reader:
            yield server
        server.shutdown()


async def test_outage_leaves_the_session_unread_and_gives_one_fact_after_recovery(stages, server, cluster):
    server.status, server.reply = 503, form("nikon")
    await stages.take(search("u1", "bag for my Nikon"))
    reading = asyncio.create_task(stages.read(server.reader))
    await until(lambda: server.calls >= 4)
    status = await stages.status()
    assert (status.unread_sessions, status.parked_sessions) == (1, 0)
    assert metric("model_up", model=server.reader.name) == 0
    assert await stages.table.profile("u1") is None
    server.status = 200
    await reading
    [fact] = (await stages.table.profile("u1")).ledger.facts
    assert (fact.value, fact.sessions) == ("nikon", 1)
    assert await dead_letters.unresolved(cluster) == []


@pytest.mark.parametrize("wrapping", ["```json\n{}\n```", "<think>a vacuum cleaner</think>\n{}"])
async def test_complete_reply_in_a_wrapping_is_parsed(stages, server, wrapping):
    server.reply = wrapping.format(form("dyson"))
    await stages.take(search("u1", "filters for my Dyson"))
    await stages.read(server.reader)
    assert await stages.facts("u1") == ["dyson"]


@pytest.mark.parametrize("reply", ["", form("dyson")[:-9], "<think>a Dyson is"])
async def test_broken_reply_is_tried_three_times_then_parked_and_dead_lettered(
    stages, server, cluster, reply
):
    server.reply = reply
    await stages.take(search("u1", "filters for my Dyson"))
    await stages.read(server.reader)
    [letter] = await dead_letters.unresolved(cluster)
    assert (server.calls, letter.stage, (await stages.status()).parked_sessions) == (3, "read", 1)
    assert "dyson" not in letter.model_dump_json().lower()
    [message] = (await stages.table.explain("u1", datetime.now(UTC))).messages
    assert message.state == "parked"


async def test_session_that_makes_the_reader_raise_takes_no_other_with_it(stages, cluster):
    reader = ScriptedReader({"quokka": KeyError("quokka"), "bag for my Nikon": "Said Own nikon"})
    nikon = "bag for my Nikon"
    await stages.take(search("u1", "quokka"), search("u1", nikon, "s2"), search("u2", nikon))
    await stages.read(reader)
    assert [await stages.facts(shopper) for shopper in ("u1", "u2")] == [["nikon"], ["nikon"]]
    assert [parked async for parked in stages.table.backlog.parked()] == [("u1", "s1")]
    [letter] = await dead_letters.unresolved(cluster)
    assert letter.reason == "session: crash on this session, while others are read"


@pytest.mark.parametrize("error", [RuntimeError("out of memory"), TimeoutError()])
async def test_model_that_fails_on_everything_counts_against_nobody(stages, error):
    reader = ScriptedReader({"bag for my Nikon": error, "desk lamp": error})
    failed = metric("sessions_total", outcome="failed")
    await stages.take(search("u1", "bag for my Nikon"))
    reading = asyncio.create_task(stages.read(reader))
    await until(lambda: len(reader.sessions) >= 3)
    reader.replies = {"bag for my Nikon": "Said Own nikon"}
    await reading
    assert await stages.facts("u1") == ["nikon"]
    assert metric("sessions_total", outcome="failed") == failed


async def test_busy_server_that_refuses_some_calls_parks_nobody(stages):
    class Busy(ScriptedReader):
        refusals = 5

        def read(self, sessions):
            if sessions != [["desk lamp"]] and self.refusals:
                self.refusals -= 1
                raise ModelUnavailable("429")
            return super().read(sessions)

    await stages.take(search("u1", "bag for my Nikon"))
    await stages.read(Busy({"bag for my Nikon": "Said Own nikon"}))
    assert await stages.facts("u1") == ["nikon"]


async def test_two_workers_that_finish_one_shoppers_sessions_together_keep_both_facts_once(stages):
    entered, together = threading.Event(), threading.Barrier(2, timeout=60)

    class Meeting(ScriptedReader):
        met = False

        def read(self, sessions):
            entered.set()
            # Only once: the worker that commits first may take up the other's session again, alone.
            if not self.met:
                self.met = True
                together.wait()
            return super().read(sessions)

    replies = {"sleeve for my Kindle": "Said Own kindle", "strap for my Garmin": "Said Own garmin"}
    await stages.take(search("u1", "sleeve for my Kindle", "s1"))
    first = asyncio.create_task(stages.read(Meeting(replies)))
    await until(entered.is_set)
    await stages.take(search("u1", "strap for my Garmin", "s2"))
    await asyncio.gather(first, stages.read(Meeting(replies), ["u1"]))
    facts = (await stages.table.profile("u1")).ledger.facts
    assert sorted((fact.value, fact.sessions) for fact in facts) == [("garmin", 1), ("kindle", 1)]


async def test_shopper_with_damaged_data_stays_unread_and_stops_nobody_else(stages):
    await stages.take(search("u1", "lamp"), search("u2", "bag for my Nikon"))
    await stages.table.redis.set(Keys().of("u1").head, "not ours")
    await stages.read(ScriptedReader({"bag for my Nikon": "Said Own nikon"}))
    assert await stages.facts("u2") == ["nikon"]
    assert (await stages.status()).unread_shoppers == 1


async def test_facts_drops_and_quarantine_are_counted(stages):
    series = [
        ("facts_total", {"key": "owns"}),
        ("verifier_drops_total", {"rule": "typed"}),
        ("quarantined_total", {"topic": "health"}),
        ("message_to_ledger_seconds_count", {}),
    ]
    before = [metric(name, **labels) for name, labels in series]
    replies = {"bag for my Nikon": "Said Own nikon Said Foot 9", "I have eczema": "Health eczema"}
    await stages.take(search("u1", "bag for my Nikon"), search("u1", "I have eczema"))
    await stages.read(ScriptedReader(replies))
    assert [metric(name, **labels) for name, labels in series] == [count + 1 for count in before]
