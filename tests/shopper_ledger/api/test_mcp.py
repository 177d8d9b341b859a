import json
import logging
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import jwt
import pytest
from click.testing import CliRunner
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from ledger.store.keys import profile_key
from shopper_ledger.api.access import Access
from shopper_ledger.cli import main
from streams.telemetry.metrics import API_REGISTRY
from tests.streams.support import records

ADMIN, READ = "admin-token-0123456789", "read-token-0123456789"
IPHONE = {"case for my iPhone 17": "Product case Said Own iphone 17"}
CASE = {"query": "phone case"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def token_for(api, shopper_id, service=ADMIN):
    headers = bearer(service) | {"X-Actor": "chat"}
    response = await api.post("/v1/mcp-tokens", json={"shopperId": shopper_id}, headers=headers)
    return response.raise_for_status().json()["token"]


@asynccontextmanager
async def connected(api, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=bearer(token), timeout=60, trust_env=False, verify=False) as http,
        Client(streamable_http_client(f"{api.base_url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    """The result, or the text of the error."""
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


@pytest.fixture
async def shop(start, table, typed):
    await typed("u1", IPHONE)
    memory = HintService(table, Rollout.parse("on"), timeout=30)
    return await start(access=Access(ADMIN, READ), memory=memory, publish=True)


async def use_every_tool(client, cluster):
    assert await names(client) == {"get_hints", "get_profile", "record_message", "forget", "set_fact"}
    [hint] = (await call(client, "get_hints", **CASE))["hints"]
    [fact] = (await call(client, "get_profile"))["ledger"]["facts"]
    assert (hint["factId"], hint["value"]) == (fact["id"], "iphone 17")
    gift = await call(client, "get_hints", **CASE, conversation=["a gift for my wife"])
    assert (gift["hints"], gift["withheld"]) == ([], ["someone_else"])

    assert (await call(client, "forget", factId="made-up")).startswith("no_entry")
    assert "iphone 17" in (await call(client, "forget", factId=fact["id"]))["detail"]
    assert (await call(client, "get_hints", **CASE))["hints"] == []

    assert (await call(client, "set_fact", key="shoeSize", value="huge")).startswith("invalid: value")
    await call(client, "set_fact", key="shoeSize", value="4", person="niece")
    [niece] = (await call(client, "get_profile"))["ledger"]["people"]
    assert (niece["person"], [fact["value"] for fact in niece["facts"]]) == ("niece", ["4"])

    await call(client, "record_message", text="sleeve for my Kindle")
    [record] = await records(cluster, cluster.messages_topic)
    assert json.loads(record.value).items() >= {"shopperId": "u1", "text": "sleeve for my Kindle"}.items()


async def test_every_tool_works_on_stdio_and_the_log_has_no_id_or_value(redis_url, cluster, typed, tmp_path):
    await typed("u1", IPHONE)
    arguments = ["-m", "shopper_ledger", "mcp", "--shopper", "u1", "--memory", "on", "--redis", redis_url]
    arguments += ["--kafka", cluster.brokers, "--topic-prefix", cluster.topic_prefix]
    launch = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with (tmp_path / "log").open("w+") as log:
        async with Client(stdio_client(launch, log), mode="legacy") as client:
            await use_every_tool(client, cluster)
        log.seek(0)
        text = log.read()
    audits = [(line["action"], line["via"]) for line in map(json.loads, text.splitlines()) if "via" in line]
    assert ("forget", "mcp") in audits
    assert not any(secret in text.lower() for secret in ("u1", "iphone", "kindle"))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_works_over_http_and_is_audited_and_counted(shop, cluster, caplog, mode):
    caplog.set_level(logging.INFO, "streams.audit")
    async with connected(shop, await token_for(shop, "u1"), mode) as client:
        await use_every_tool(client, cluster)
    audits = {(r.action, r.token, r.actor, r.via) for r in caplog.records if r.name == "streams.audit"}
    assert audits >= {("mcp_token", "admin", "chat", "http"), ("forget", "admin", "chat", "mcp")}
    count = API_REGISTRY.get_sample_value
    assert count("shopper_ledger_mcp_calls_total", {"tool": "forget", "outcome": "no_entry"})
    assert count("shopper_ledger_api_requests_total", {"route": "mcp", "status": "200"})


async def test_no_argument_reaches_another_shopper(shop, table):
    [fact] = (await table.profile("u1")).ledger.facts
    async with connected(shop, await token_for(shop, "u2")) as client:
        assert (await call(client, "get_profile"))["ledger"]["facts"] == []
        assert (await call(client, "get_profile", shopperId="u1")).startswith("invalid: shopperId")
        assert (await call(client, "forget", factId=fact.id)).startswith("no_entry")
    assert (await table.profile("u1")).ledger.facts == [fact]


async def test_token_from_the_read_token_only_reads(shop):
    async with connected(shop, await token_for(shop, "u1", READ)) as client:
        assert await names(client) == {"get_hints", "get_profile"}
        [hint] = (await call(client, "get_hints", **CASE))["hints"]
        with pytest.raises(MCPError, match="get_hints, get_profile"):
            await call(client, "forget", factId=hint["factId"])


async def test_only_a_current_shoppers_token_opens_mcp_and_it_opens_nothing_else(shop, start):
    expired = jwt.encode({"sub": "u1", "exp": 1}, Access(ADMIN, READ).signing_keys["admin"], "HS256")
    of_an_open_server = await token_for(await start(), "u1")
    for token in (ADMIN, expired, of_an_open_server):
        refused = await shop.post("/mcp", json={}, headers=bearer(token))
        assert (refused.status_code, refused.json()["error"]) == (401, "token_needed")
    token = await token_for(shop, "u1")
    assert (await shop.get("/v1/shoppers/u1/profile", headers=bearer(token))).status_code == 401
    guest = await shop.post("/v1/mcp-tokens", json={"shopperId": "anonymous"}, headers=bearer(ADMIN))
    assert guest.status_code == 422


async def test_profile_leaves_guesses_out_and_a_damaged_one_is_an_error(api, table, typed):
    await typed("u1", {"kindle sleeve": "Product sleeve Maybe Own kindle", "i love Bosch": "Said Love bosch"})
    assert (await table.profile("u1")).ledger.candidates
    async with connected(api, await token_for(api, "u1")) as client:
        assert "record_message" not in await names(client)
        assert "kindle" not in str(profile := await call(client, "get_profile"))
        assert profile["ledger"]["brands"]["liked"] == ["bosch"]
        await call(client, "forget", factId="Bosch")
        assert (await table.profile("u1")).ledger.brands.liked == []
        await table.redis.set(profile_key("u1"), "{")
        assert (await call(client, "get_profile")).startswith("unreadable_ledger")


def test_a_guests_id_is_refused_at_the_launch(redis_url):
    result = CliRunner().invoke(main, ["mcp", "--shopper", "guest", "--redis", redis_url])
    assert result.exit_code == 2 and "guest" in result.stderr


def test_neither_help_nor_the_api_loads_the_sdk():
    code = (
        "import sys, shopper_ledger.cli.commands.mcp, shopper_ledger.api.app; sys.exit('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
