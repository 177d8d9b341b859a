async def test_set_answers_with_what_was_stored_or_with_why_not(api):
    async def send(**fields):
        return await api.post("/v1/commands", json={"type": "set", "shopperId": "u1"} | fields)

    stored = (await send(key="owns", value="iPhone 15 356938035643809")).json()
    assert (stored["value"], bool(stored["at"])) == ("iphone 15", True)
    [entry] = (await api.get("/v1/shoppers/u1/explanation")).json()["entries"]
    assert (entry["status"], entry["evidence"][0]["direct"]) == ("fact", True)

    refused = await send(key="owns", value="quokka")
    assert (refused.status_code, refused.json()["error"], "quokka" in refused.text) == (422, "invalid", False)
    await send(type="pause")
    refused = await send(key="shoeSize", value=9)
    assert (refused.status_code, refused.json()["error"]) == (409, "not_stored")
