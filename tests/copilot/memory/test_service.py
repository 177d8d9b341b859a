import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from redis.asyncio import Redis

from copilot.memory.exposures import ExposureLog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService, HintsRequest
from ledger.store.keys import profile_key
from ledger.store.table import Table
from schemas.profile import Ledger, LedgerFact, Profile

PATIENT = 60


@pytest.fixture
async def owner(table):
    now = datetime.now(UTC)
    phone = {"id": "f1", "key": "owns", "value": "iphone 17", "normalized": "iphone 17"}
    fact = LedgerFact(**phone, sessions=1, stated=True, last_seen_at=now, expires_at=now + timedelta(days=9))
    await table.redis.set(
        profile_key("u42"), Profile(shopper_id="u42", ledger=Ledger(facts=[fact])).model_dump_json()
    )
    return table


async def search(table, mode, query="phone case", shopper="u42", patience=PATIENT):
    exposures = []
    service = HintService(table, Rollout.parse(mode), exposures.append, timeout=patience)
    return *await service.consult(HintsRequest(shopper_id=shopper, query=query)), exposures


async def test_shopper_who_is_on_gets_the_hint(owner):
    answer, profile, [exposure] = await search(owner, "on")
    assert answer.model_dump() == {
        "arm": "on",
        "hints": [
            {"factId": "f1", "key": "owns", "value": "iphone 17", "normalized": "iphone 17", "kind": None}
        ],
        "recipientHints": [],
        "withheld": [],
        "queryId": exposure.query_id,
    }
    assert profile.shopper_id == "u42"


@pytest.mark.parametrize(("mode", "arm"), [("shadow", "shadow"), ("0.01%", "control")])
@pytest.mark.parametrize(("query", "has_hint"), [("phone case", True), ("desk lamp", False)])
async def test_other_arms_get_nothing_but_log_whether_memory_had_a_hint(owner, mode, arm, query, has_hint):
    answer, profile, [exposure] = await search(owner, mode, query)
    assert (answer.arm, answer.hints, answer.withheld, profile) == (arm, [], [arm], None)
    assert (exposure.arm, exposure.has_hint) == (arm, has_hint)


async def test_memory_is_off_by_default(owner):
    answer = await HintService(owner).hints(HintsRequest(shopper_id="u42", query="phone case"))
    assert (answer.arm, answer.hints, answer.withheld) == ("off", [], ["off"])


async def test_guest_is_in_no_arm(owner):
    answer, _, exposures = await search(owner, "on", shopper="")
    assert (answer.arm, answer.withheld, exposures) == ("off", ["guest"], [])


async def test_unknown_shopper_is_told_from_an_unreadable_ledger(table):
    assert (await search(table, "on"))[0].withheld == ["no_profile"]
    await table.redis.set(profile_key("u42"), "{")
    assert (await search(table, "on"))[0].withheld == ["ledger_unavailable"]


async def test_absent_redis_gives_plain_search(tmp_path):
    async with Redis(unix_socket_path=str(tmp_path / "none")) as redis:
        answer, _, [exposure] = await search(Table(redis), "on", patience=0.1)
    assert (answer.hints, answer.withheld, exposure.has_hint) == ([], ["ledger_unavailable"], False)


async def test_stalled_redis_gives_plain_search_and_its_late_reply_reaches_nobody_else(owner):
    await owner.redis.client_pause(500)
    assert (await search(owner, "on", patience=0.01))[0].withheld == ["ledger_unavailable"]
    stranger, back = await asyncio.gather(search(owner, "on", shopper="u43"), search(owner, "on"))
    assert stranger[0].withheld == ["no_profile"]
    assert back[0].hints


async def test_exposure_file_holds_no_text_fact_or_shopper_id_and_survives_rotation(owner, tmp_path):
    path = tmp_path / "exposures.jsonl"
    service = HintService(owner, Rollout.parse("on"), ExposureLog(path), timeout=PATIENT)
    for name in ("first", "second"):
        await service.hints(HintsRequest(shopper_id="u42", query="phone case", query_id=name))
        line = path.rename(tmp_path / name).read_text()
        assert json.loads(line).keys() == {"queryId", "shopper", "arm", "hasHint", "share", "at"}
        assert json.loads(line)["queryId"] == name
        assert not any(word in line for word in ("u42", "phone"))


async def test_search_goes_on_when_its_exposure_cannot_be_written(owner, tmp_path, caplog):
    (folder := tmp_path / "logs").mkdir()
    service = HintService(
        owner, Rollout.parse("on"), ExposureLog(folder / "exposures.jsonl"), timeout=PATIENT
    )
    folder.rename(tmp_path / "gone")
    assert (await service.hints(HintsRequest(shopper_id="u42", query="phone case"))).hints
    assert "exposure not written" in caplog.text


async def test_searches_that_come_together_share_one_read_and_each_gets_its_own_profile(owner):
    service = HintService(owner, Rollout.parse("on"), timeout=PATIENT)
    await owner.redis.config_resetstat()
    requests = [HintsRequest(shopper_id=f"u{n}", query="phone case") for n in (41, 42, 43, 42)]
    answers = await asyncio.gather(*map(service.hints, requests))
    assert [len(answer.hints) for answer in answers] == [0, 1, 0, 1]
    assert (await owner.redis.info("commandstats"))["cmdstat_mget"]["calls"] == 1
