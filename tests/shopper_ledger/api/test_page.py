import json
from urllib.parse import quote

from playwright.async_api import expect

from shopper_ledger.api.access import Access
from tests.browser import visiting

TOKEN = "admin-token-0123456789"
MARKUP = "😀😀 <img src=x onerror=alert(1)><b>sleeve</b> for my Kindle"
HISTORY = {
    MARKUP: "Said Own kindle",
    "dog food": "Maybe Pet dog",
    "rain boots for my niece, she takes a 4": "Person niece Said Foot 4",
    "if I get a cat": "Said Pet cat",
    "prenatal vitamins": "Pregnancy prenatal",
    "insulin cooler": "Health insulin",
}


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def test_page_shows_the_typed_words_as_text_and_every_control_works(api, typed, table):
    shopper_id = "shop/<i>7&#"
    await typed(shopper_id, HISTORY)
    async with visiting(str(api.base_url), f"/#shopper={quote(shopper_id)}") as page:
        await expect(page.locator("#facts q")).to_have_text(MARKUP)
        await expect(page.locator("#facts mark")).to_have_text("Kindle")
        await expect(page.locator("main img, main b")).to_have_count(0)
        await expect(page.locator("#candidates mark")).to_have_text("dog")
        await expect(page.locator("#people mark")).to_have_text(["niece", "4"])
        await expect(page.locator("#drops li")).to_contain_text("rule: asserted")
        await expect(page.locator("#search")).to_be_hidden()

        await press(page, "Accept: prenatal")
        await expect(page.locator("#consented mark")).to_have_text("prenatal")
        await press(page, "Decline: insulin")
        await expect(page.locator("#prompts li")).to_have_count(0)
        await press(page, "Forget: kindle")
        await expect(page.locator("#facts li")).to_have_count(0)
        await press(page, "Hide: dog food")
        await expect(page.locator("#candidates li")).to_have_count(0)
        ledger = (await table.profile(shopper_id)).ledger
        assert (ledger.facts, ledger.candidates, [c.value for c in ledger.consented]) == (
            [],
            [],
            ["prenatal"],
        )

        async with page.expect_download() as download:
            await press(page, "Export")
        export = json.loads((await (await download.value).path()).read_text("utf-8"))
        assert export["profile"]["shopperId"] == shopper_id

        await press(page, "Pause")
        await expect(page.locator("#paused")).to_be_visible()
        assert (await table.profile(shopper_id)).ledger.people == []
        await press(page, "Resume")
        await expect(page.locator("#paused")).to_be_hidden()

        page.once("dialog", lambda dialog: dialog.accept())
        await press(page, "Erase")
        await expect(page.locator("#summary")).to_have_text("from 0 messages")
        assert await table.profile(shopper_id) is None


async def test_page_asks_for_the_token_and_never_shows_a_failed_read_as_empty(start, typed):
    await typed("u1", {"sleeve for my Kindle": "Said Own kindle"})
    api = await start(access=Access(TOKEN))
    async with visiting(str(api.base_url), "/") as page:
        await expect(page.locator("#ledger")).to_contain_text("Open a shopper")
        await page.get_by_label("Shopper", exact=True).fill("u1")
        await press(page, "Open")
        await expect(page.locator("#ledger")).to_have_text("Unknown: the ledger cannot be read.")
        await page.get_by_label("Admin token").fill(TOKEN)
        await press(page, "Sign in")
        await expect(page.locator("#facts mark")).to_have_text("Kindle")
        await expect(page.locator("#problem")).to_be_hidden()

        await page.get_by_role("link", name="API").click()
        await expect(page.get_by_text("/v1/commands", exact=True)).to_be_visible()
