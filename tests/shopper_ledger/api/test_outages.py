from contextlib import ExitStack

from redis.asyncio import Redis

from ledger.store.keys import Keys
from ledger.store.table import Table
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.embedded import kafka_cluster, redis_server
from streams.kafka.cluster import Cluster

ERASE = {"type": "erase", "shopperId": "u1"}
KINDLE = {"sleeve for my Kindle": "Said Own kindle"}


def problem(response):
    return response.status_code, response.json()["error"]


async def test_redis_outage_never_looks_like_an_empty_ledger_and_ends_by_itself(start):
    with ExitStack() as running:
        url = running.enter_context(redis_server())
        async with Redis.from_url(url) as redis:
            api = await start(Table(redis))
            assert problem(await api.get("/v1/shoppers/u1/profile")) == (404, "no_profile")
            running.close()
            paths = [f"/v1/shoppers/u1/{what}" for what in ("profile", "explanation", "prompts", "export")]
            for path in [*paths, "/readyz"]:
                assert problem(await api.get(path)) == (503, "redis_unavailable")
            assert problem(await api.post("/v1/commands", json=ERASE)) == (503, "redis_unavailable")
            assert (await api.get("/healthz")).status_code == 200
            running.enter_context(redis_server(port=int(url.removesuffix("/0").rpartition(":")[2])))
            assert (await api.post("/v1/commands", json=ERASE)).status_code == 200


async def test_damaged_records_give_an_error_that_says_so_and_quotes_nothing(api, table):
    await table.redis.mset({Keys().of("u1").profile: "secret", Keys().of("u1").head: "secret"})
    for what in ("profile", "explanation", "prompts", "export"):
        response = await api.get(f"/v1/shoppers/u1/{what}")
        assert problem(response) == (500, "unreadable_ledger")
        assert "secret" not in response.text


async def test_without_kafka_commands_fail_whole_and_profiles_are_served(start, typed):
    await typed("u1", KINDLE)
    with kafka_cluster() as address:
        connected = Outbox(Cluster(address))
        async with connected.publisher():
            connected.patience = 0.5
    for outbox in (connected, Outbox(Cluster(address))):
        api = await start(outbox=outbox)
        assert problem(await api.post("/v1/commands", json=ERASE)) == (503, "kafka_unavailable")
        assert (await api.get("/v1/shoppers/u1/profile")).json()["ledger"]["facts"]
