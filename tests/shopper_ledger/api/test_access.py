import pytest
from pydantic import ValidationError

from copilot import Catalog
from shopper_ledger.api.access import Access
from shopper_ledger.api.settings import ServerSettings

ADMIN, READ = "admin-token-0123456789", "read-token-0123456789"
FOR_READERS = {"profile", "hints", "search", "mcp_token"}


def bearer(token):
    return {"Authorization": f"Bearer {token}".encode()} if token else {}


async def allowed(api, token):
    """The names of the /v1 routes that let this token in. A new route is tried without being listed."""
    paths = (await api.get("/openapi.json")).json()["paths"]
    return {
        operation["operationId"]
        for path, methods in paths.items()
        for method, operation in methods.items()
        if path.startswith("/v1/")
        and (await api.request(method, path, json={}, headers=bearer(token))).status_code not in (401, 403)
    } - {"features"}


async def test_each_token_opens_its_own_routes_and_no_others(start):
    api = await start(access=Access(ADMIN, READ), catalog=Catalog.sample(), publish=True)
    assert await allowed(api, READ) == FOR_READERS
    assert await allowed(api, ADMIN) == {
        *FOR_READERS,
        "explanation",
        "prompts",
        "export",
        "command",
        "preview",
        "message",
    }
    for wrong in (None, ADMIN[:-1], ADMIN + "0", "é"):
        assert await allowed(api, wrong) == set()


async def test_with_only_a_read_token_nobody_is_the_admin(start):
    api = await start(access=Access(read_token=READ), catalog=Catalog.sample())
    assert await allowed(api, READ) == FOR_READERS
    assert await allowed(api, None) == set()


async def test_read_token_cannot_erase(start, typed, table):
    await typed("u1", {"sleeve for my Kindle": "Said Own kindle"})
    api = await start(access=Access(ADMIN, READ))
    response = await api.post("/v1/commands", json={"type": "erase", "shopperId": "u1"}, headers=bearer(READ))
    assert (response.status_code, response.json()["error"]) == (403, "admin_only")
    assert (await table.profile("u1")).ledger.facts


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"host": "0.0.0.0"}, "--admin-token"),
        ({"host": ""}, "--admin-token"),
        ({"host": "ledger.example"}, "--admin-token"),
        ({"allowed_hosts": "ledger.example"}, "--admin-token"),
        ({"admin_token": "short"}, "16 or more"),
        ({"admin_token": " " * 20}, "16 or more"),
        ({"admin_token": ADMIN, "read_token": ADMIN}, "must differ"),
        ({"admin_token": ADMIN, "allowed_hosts": "https://ledger.example"}, "no scheme"),
    ],
)
def test_unsafe_settings_are_refused(settings, advice):
    with pytest.raises(ValidationError, match=advice):
        ServerSettings(**settings)


def test_variables_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("SHOPPER_LEDGER_ADMIN_TOKEN", f"{ADMIN}\n")
    monkeypatch.setenv("SHOPPER_LEDGER_ALLOWED_HOSTS", "ledger, *.shop.example")
    settings = ServerSettings(host="0.0.0.0")
    assert settings.tokens == [ADMIN, None]
    assert settings.allowed_hosts == ("ledger", "*.shop.example")
