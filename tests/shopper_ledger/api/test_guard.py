import asyncio

from schemas.events import MAX_EVENT_BYTES

EXPLANATION = "/v1/shoppers/u1/explanation"


async def test_only_our_own_host_names_are_answered(start):
    api = await start(hosts=["ledger:8080", "*.shop.example"])
    ours = ["localhost", "127.0.0.1:80", "[::1]:80", "LEDGER:9", "api.shop.example"]
    foreign = ["other.example", "localhost.other.example", "myshop.example", "localhost:80@other.example", ""]
    statuses = {
        host: (await api.get(EXPLANATION, headers={"Host": host})).status_code for host in ours + foreign
    }
    assert statuses == dict.fromkeys(ours, 200) | dict.fromkeys(foreign, 403)


async def test_probes_are_answered_under_any_host_name(api):
    for path in ("/healthz", "/readyz"):
        assert (await api.get(path, headers={"Host": "pod.example"})).json() == "ok"


async def test_another_site_cannot_send_a_command(api, typed, table):
    await typed("u1", {"sleeve for my Kindle": "Said Own kindle"})
    erase = {"type": "erase", "shopperId": "u1"}
    origins = [{"Origin": origin} for origin in ("https://other.example", "null", "http://127.0.0.1:1")]
    for headers in [*origins, {"Sec-Fetch-Site": "cross-site"}]:
        response = await api.post("/v1/commands", json=erase, headers=headers)
        assert (response.status_code, response.json()["error"]) == (403, "foreign_origin")
    assert await table.profile("u1")
    await api.post("/v1/commands", json=erase, headers={"Origin": str(api.base_url)})
    assert not await table.profile("u1")


async def test_body_of_another_type_is_refused_with_the_right_one(api):
    response = await api.post("/v1/commands", data={"type": "erase", "shopperId": "u1"})
    assert response.status_code == 422
    assert "application/json" in response.json()["detail"]


async def test_large_body_is_refused_before_it_has_all_come(api):
    chunk = b" " * (MAX_EVENT_BYTES + 1)
    for rest in (
        b"Content-Length: 1000000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(chunk), chunk),
    ):
        reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
        writer.write(
            b"POST /v1/commands HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n" + rest
        )
        status = await asyncio.wait_for(reader.readline(), 30)
        writer.close()
        await writer.wait_closed()
        assert b" 413 " in status


async def test_large_body_gets_the_usual_error_shape(api):
    response = await api.post("/v1/commands", json={"type": "erase", "shopperId": "u" * MAX_EVENT_BYTES})
    assert (response.status_code, response.json()["error"]) == (413, "too_large")


async def test_answers_are_not_cached_and_the_page_runs_no_inline_script(api):
    assert (await api.get(EXPLANATION)).headers["cache-control"] == "no-store"
    policy = (await api.get("/")).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
