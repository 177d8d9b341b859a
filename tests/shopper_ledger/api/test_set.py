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


async def test_set_for_either_of_two_daughters_is_refused_and_one_with_a_name_is_taken(api, table):
    async def send(person, value):
        fields = {"type": "set", "shopperId": "u1", "key": "shoeSize", "value": value, "person": person}
        return await api.post("/v1/commands", json=fields)

    for person, value in (("daughter Nora", 1), ("my daughter", 2), ("daughter Ella", 3), ("Nora", 4)):
        assert (await send(person, value)).status_code == 200
    refused = await send("daughter", 5)
    assert (refused.status_code, "either of two" in refused.json()["detail"]) == (409, True)
    people = (await table.profile("u1")).ledger.people
    assert {each.name: [fact.value for fact in each.facts] for each in people} == {
        "ella": ["3"],
        "nora": ["4"],
    }


async def test_preview_refuses_the_set_that_the_command_would(api):
    async def preview(value):
        fields = {"type": "set", "shopperId": "u1", "key": "owns", "value": value}
        return (await api.post("/v1/commands/preview", json=fields)).status_code

    assert (await preview("Kindle"), await preview("quokka")) == (200, 422)
    await api.post("/v1/commands", json={"type": "pause", "shopperId": "u1"})
    assert await preview("Kindle") == 409
