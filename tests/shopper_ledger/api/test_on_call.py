import asyncio
import logging
from hashlib import sha256

import pytest
from redis.asyncio import Redis

from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from ledger.store.table import Table
from shopper_ledger.api.access import Access
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.server import MAX_HEAD_BYTES
from shopper_ledger.embedded import redis_server
from streams.kafka.cluster import Cluster
from streams.telemetry.metrics import API_REGISTRY
from tests.streams.support import until

ADMIN, READ = "admin-token-0123456789", "read-token-0123456789"
IPHONE = {"case for my iPhone 17": "Product case Said Own iphone 17"}
SEARCH, ERASE = {"shopperId": "u1", "query": "phone case"}, {"type": "erase", "shopperId": "u1"}


def metric(name, **labels):
    return API_REGISTRY.get_sample_value(f"shopper_ledger_{name}", labels) or 0


def outcome(response):
    return response.status_code, None if response.is_success else response.json()["error"]


@pytest.fixture
async def memory(table, typed):
    await typed("u1", IPHONE)
    return HintService(table, Rollout.parse("on"), timeout=30)


@pytest.mark.parametrize("kind", ["forget", "erase"])
async def test_the_very_next_hint_of_another_server_sees_a_command(start, table, memory, kind):
    first, second = await start(), await start(memory=memory)
    [hint] = (await second.post("/v1/hints", json=SEARCH)).json()["hints"]
    command = {"type": kind, "shopperId": "u1", "factId": hint["factId"]}
    (await first.post("/v1/commands", json=command)).raise_for_status()
    assert (await second.post("/v1/hints", json=SEARCH)).json()["hints"] == []


async def test_hints_are_the_same_by_the_shortcut_and_by_the_router(start, memory):
    async def in_chunks():
        yield b'{"shopperId": " u1", "query": "phone case", "queryId": 7}'

    api, headers = await start(memory=memory), {"Content-Type": "application/json"}
    short = await api.post("/v1/hints", content=await anext(in_chunks()), headers=headers)
    routed = await api.post("/v1/hints", content=in_chunks(), headers=headers)
    assert short.json()["hints"] and short.json() == routed.json()
    assert short.headers.keys() == routed.headers.keys()
    refused = await api.post("/v1/hints", json={"query": ["secret"]})
    assert outcome(refused) == (422, "invalid") and "secret" not in refused.text


async def test_requests_and_hints_are_counted_by_route_key_and_reason(start, memory):
    def counts():
        return [
            metric("api_requests_total", route="hints", status="200"),
            metric("api_requests_total", route="hints", status="422"),
            metric("api_request_seconds_count", route="hints"),
            metric("hints_asked_total", arm="on"),
            metric("hints_given_total", key="owns"),
            metric("hints_withheld_total", reason="someone_else"),
        ]

    api, before = await start(memory=memory), counts()
    for query in ("phone case", "phone case for my wife", None):
        await api.post("/v1/hints", json=SEARCH | {"query": query})
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 3, 2, 1, 1]


@pytest.mark.parametrize(("query", "admitted"), [("phone case", 2), ("phone case " * 100, 1)])
async def test_hints_past_the_limit_get_503_while_an_erase_gets_in(start, memory, query, admitted):
    go, hints = asyncio.Event(), memory.hints

    async def held_up(request):
        await go.wait()
        return await hints(request)

    memory.hints = held_up
    api = await start(memory=memory, in_flight=2)
    answers = asyncio.as_completed([api.post("/v1/hints", json=SEARCH | {"query": query}) for _ in range(4)])
    for _ in range(4 - admitted):
        shed = await next(answers)
        assert (outcome(shed), shed.headers["Retry-After"]) == ((503, "overloaded"), "1")
    assert outcome(await api.post("/v1/commands", json=ERASE)) == (200, None)
    go.set()
    assert [(await answer).status_code for answer in answers] == [200] * admitted
    assert (await api.post("/v1/hints", json=SEARCH)).status_code == 200


async def test_endless_headers_are_cut_off(api):
    reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    writer.write(b"GET /healthz HTTP/1.1\r\nX-Long: ")
    answer = asyncio.create_task(reader.readline())
    for _ in range(4):
        await asyncio.wait([answer], timeout=0.05)
        if not answer.done():
            writer.write(b"a" * (MAX_HEAD_BYTES // 2 + 1))
    assert (await answer).startswith(b"HTTP/1.1 400")
    writer.close()


async def test_admin_reads_and_commands_are_audited_without_the_id_or_values(start, memory, caplog):
    caplog.set_level(logging.INFO, "streams.audit")
    api = await start(access=Access(ADMIN, READ), memory=memory)
    await api.get("/v1/shoppers/u1/profile", headers={"Authorization": f"Bearer {READ}"})
    api.headers.update({"Authorization": f"Bearer {ADMIN}", "X-Actor": "support", "X-Forwarded-For": "a"})
    reads = ["profile", "explanation", "prompts", "export"]
    for what in reads:
        await api.get(f"/v1/shoppers/u1/{what}")
    await api.post("/v1/commands", json=ERASE)
    lines = [vars(record) for record in caplog.records if record.name == "streams.audit"]
    assert [line["action"] for line in lines] == [*reads, "erase"]
    who = {"token": "admin", "actor": "support", "address": "127.0.0.1", "via": "http", "outcome": "done"}
    who["shopper"] = sha256(b"audit\0u1").hexdigest()[:16]
    assert all(line.items() >= who.items() for line in lines)
    assert not any(secret in str(lines).lower() for secret in ("'u1'", "iphone", ADMIN))


async def test_without_kafka_it_is_not_ready_unless_it_takes_no_commands(start, closed_port, caplog):
    caplog.set_level(logging.INFO, "streams.audit")
    (outbox := Outbox(Cluster(f"127.0.0.1:{closed_port}"))).patience = 0.5
    api = await start(outbox=outbox)
    for response in (await api.get("/readyz"), await api.post("/v1/commands", json=ERASE)):
        assert outcome(response) == (503, "kafka_unavailable")
    assert [record.outcome for record in caplog.records if record.name == "streams.audit"] == ["failed"]
    for_reads = await start(outbox=outbox, access=Access(read_token=READ))
    assert outcome(await for_reads.get("/readyz")) == (200, None)


async def test_it_is_ready_exactly_while_redis_would_take_an_erase(start, closed_port):
    async def both():
        return outcome(await api.get("/readyz")), outcome(await api.post("/v1/commands", json=ERASE))

    with redis_server() as url:
        async with Redis.from_url(url) as redis:
            api = await start(Table(redis))
            assert await both() == ((200, None),) * 2
            await redis.replicaof("127.0.0.1", closed_port)
            assert await both() == ((503, "redis_unavailable"),) * 2
            await redis.replicaof("NO", "ONE")
            assert await both() == ((200, None),) * 2


async def test_it_is_not_ready_once_the_commands_topic_is_gone(api, cluster, apache_kafka):
    assert outcome(await api.get("/readyz")) == (200, None)
    async with cluster.admin() as admin:
        await admin.delete_topics([cluster.commands_topic])

    async def is_unready():
        return outcome(await api.get("/readyz")) == (503, "kafka_unavailable")

    await until(is_unready)
