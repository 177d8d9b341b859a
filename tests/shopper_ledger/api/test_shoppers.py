import json
from urllib.parse import quote

import pytest

from copilot.memory.service import HintsRequest
from shopper_ledger.api.conversations import Turn
from streams.kafka.records import scan

KINDLE = {"sleeve for my Kindle": "Product sleeve Said Own kindle"}
PRENATAL = {"prenatal vitamins": "Pregnancy prenatal"}


async def send(api, kind, **fields):
    response = await api.post("/v1/commands", json={"type": kind, "shopperId": "u1", **fields})
    assert response.status_code == 200, response.text
    return response.json()


async def get(api, what):
    return (await api.get(f"/v1/shoppers/u1/{what}")).raise_for_status().json()


async def facts(api):
    return [fact["value"] for fact in (await get(api, "profile"))["ledger"]["facts"]]


async def records(cluster, topic):
    return [json.loads(record.value) async for batch in scan(cluster, topic) for record in batch]


async def test_profile_is_the_document_in_redis(api, typed, table):
    await typed("u1", KINDLE)
    assert await facts(api) == ["kindle"]
    assert await get(api, "profile") == json.loads(await table.redis.get("ledger:u1"))


async def test_unknown_shopper_is_told_apart_from_a_wrong_url(api):
    answers = [await api.get(path) for path in ("/v1/shoppers/u1/profile", "/v1/shopper/u1/profile")]
    assert [(a.status_code, a.json()["error"]) for a in answers] == [(404, "no_profile"), (404, "no_route")]


async def test_explanation_and_export_hold_the_typed_words(api, typed):
    await typed("u1", KINDLE)
    explanation = await get(api, "explanation")
    [seen] = explanation["entries"][0]["evidence"]
    assert seen["text"][seen["start"] : seen["end"]] == "Kindle"
    export = await get(api, "export")
    assert export["explanation"] == explanation
    assert "sleeve for my Kindle" in json.dumps(export["records"])


async def test_odd_shopper_ids_reach_their_own_ledger(api, typed):
    ids = [
        "gid://shop/Customer/7",
        "a+b@x.example",
        "a b",
        "50%2F",
        "a/../b",
        "x/export",
        "é😀?#",
        "{a}*",
        "/",
    ]
    for shopper_id in ids:
        await typed(shopper_id, KINDLE)
    for shopper_id in ids:
        path = f"/v1/shoppers/{quote(shopper_id, safe='')}/profile"
        assert (await api.get(path)).json()["shopperId"] == shopper_id
        await send(api, "erase", shopperId=shopper_id)
        assert (await api.get(path)).status_code == 404


async def test_forget_holds_at_once_and_is_kept_in_kafka_with_its_stamp(api, typed, cluster):
    await typed("u1", KINDLE)
    [fact] = (await get(api, "profile"))["ledger"]["facts"]
    stamped = await send(api, "forget", factId=fact["id"])
    assert await facts(api) == []
    assert stamped["at"]
    assert await records(cluster, cluster.commands_topic) == [stamped]


async def test_hidden_message_takes_its_fact_with_it(api, typed):
    await typed("u1", KINDLE)
    [message] = (await get(api, "explanation"))["messages"]
    await send(api, "hide", sessionId=message["sessionId"], messageId=message["messageId"])
    assert "kindle" not in json.dumps(await get(api, "export")).lower()


async def test_pause_empties_the_profile_until_resume(api, typed):
    await typed("u1", KINDLE)
    await send(api, "pause")
    assert await facts(api) == []
    await send(api, "resume")
    assert await facts(api) == ["kindle"]


@pytest.mark.parametrize("accept", [True, False])
async def test_prompt_reaches_the_profile_only_if_accepted(api, typed, accept):
    await typed("u1", PRENATAL)
    [prompt] = await get(api, "prompts")
    assert "prenatal" not in json.dumps(await get(api, "profile"))
    await send(api, "consent", promptId=prompt["id"], accept=accept)
    assert await get(api, "prompts") == []
    assert ("prenatal" in json.dumps(await get(api, "profile"))) == accept


async def test_bad_command_names_its_field_and_repeats_nothing(api):
    for body, field in [
        ({"type": "erase"}, "shopperId"),
        ({"type": "erase", "shopperId": "secret" * 50}, "shopperId"),
        ({"type": "erase", "shopperId": "secret\ud800"}, "shopperId"),
        ({"type": "forget", "shopperId": "secret"}, "factId"),
        ({"type": "hide", "shopperId": "secret"}, "sessionId"),
        ({"type": "secret", "shopperId": "u1"}, "type"),
        ({"shopperId": "secret", "text": "a message is no command"}, "type"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = await api.post("/v1/commands", content=json.dumps(body), headers=headers)
        assert response.status_code == 422
        assert field in response.json()["detail"]
        assert "secret" not in response.text


async def test_messages_are_taken_only_where_that_is_switched_on(start, cluster):
    message = {"shopperId": "u1", "text": "desk lamp"}
    assert (await (await start()).post("/v1/messages", json=message)).status_code == 404
    assert (await (await start(publish=True)).post("/v1/messages", json=message)).status_code == 202
    assert [record["text"] for record in await records(cluster, cluster.messages_topic)] == ["desk lamp"]


async def test_type_counts_in_any_case(api, typed, table):
    await typed("u1", KINDLE)
    assert (await send(api, " ERASE "))["type"] == "erase"
    assert await table.profile("u1") is None


async def test_ledger_left_under_a_placeholder_id_is_served_to_nobody(api, typed, table, monkeypatch):
    await typed("u1", KINDLE)
    stored = await table.profile("u1")

    async def profile(shopper_id):
        return stored

    monkeypatch.setattr(table, "profile", profile)
    assert (await api.get("/v1/shoppers/Guest/profile")).status_code == 404
    assert HintsRequest(shopper_id="Guest", query="rug").shopper_id is None
    assert Turn(shopper_id=0, session_id="s1", query="rug").shopper_id is None


async def test_message_cut_in_the_middle_of_an_emoji_is_published(start, cluster):
    body, api = rb'{"shopperId": "u1", "text": "rug \ud83d"}', await start(publish=True)
    await api.post("/v1/messages", content=body, headers={"Content-Type": "application/json"})
    assert [each["text"] for each in await records(cluster, cluster.messages_topic)] == ["rug \ufffd"]
