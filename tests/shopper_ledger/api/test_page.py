import json
import re
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from playwright.async_api import expect

from copilot import Catalog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from schemas.events import Erase, Forget, Hide, Message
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


async def test_page_shows_the_typed_words_as_text_and_every_control_works(browser, api, typed, table):
    shopper_id = "shop/<i>7&#"
    await typed(shopper_id, HISTORY)
    async with visiting(browser, str(api.base_url), f"/#shopper={quote(shopper_id)}") as page:
        await expect(page.locator("#facts q")).to_have_text(MARKUP)
        await expect(page.locator("#facts mark")).to_have_text("Kindle")
        await expect(page.locator("main img, main b")).to_have_count(0)
        await expect(page.locator("#candidates mark")).to_have_text("dog")
        await expect(page.locator("#people mark")).to_have_text(["niece", "4"])
        await expect(page.locator("#drops li")).to_contain_text("You did not say that this is so now.")
        await expect(page.locator("#search")).to_be_hidden()

        await press(page, "Accept: prenatal")
        await expect(page.locator("#consented mark")).to_have_text("prenatal")
        await press(page, "Decline: insulin")
        await expect(page.locator("#prompts li")).to_have_count(0)
        await press(page, "Forget: kindle")
        await expect(page.locator("#facts li")).to_have_count(0)
        page.on("dialog", lambda dialog: dialog.accept())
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

        await press(page, "Erase")
        await expect(page.locator("#summary")).to_have_text("from 0 messages")
        assert await table.profile(shopper_id) is None


async def test_page_asks_for_the_token_and_never_shows_a_failed_read_as_empty(browser, start, typed):
    await typed("u1", {"sleeve for my Kindle": "Said Own kindle"})
    api = await start(access=Access(TOKEN))
    async with visiting(browser, str(api.base_url), "/") as page:
        await expect(page.locator("#ledger")).to_contain_text("Open a shopper")
        await page.get_by_label("Shopper", exact=True).fill("u1")
        await press(page, "Open")
        await expect(page.locator("#ledger")).to_have_text(
            "Unknown: what is remembered cannot be read just now."
        )
        await page.get_by_label("Admin token").fill(TOKEN)
        await press(page, "Sign in")
        await expect(page.locator("#facts mark")).to_have_text("Kindle")
        await expect(page.locator("#problem")).to_be_hidden()

        await page.get_by_role("link", name="API").click()
        await expect(page.get_by_text("/v1/commands", exact=True)).to_be_visible()


@pytest.fixture(scope="module")
def catalog():
    return Catalog.sample()


@pytest.fixture
async def page(browser, start, table, typed, catalog):
    """Open on a shopper who owns three things."""
    things = ("iPhone 17", "Kindle", "Switch")
    await typed("u1", {f"case for my {thing}": f"Said Own {thing.lower()}" for thing in things})
    api = await start(memory=HintService(table, Rollout.parse("on"), timeout=30), catalog=catalog)
    async with visiting(browser, str(api.base_url), "/#shopper=u1") as page:
        await expect(page.locator("#facts li")).to_have_count(3)
        yield page


async def search(page, text):
    await page.get_by_label("Search as this shopper").fill(text)
    await page.keyboard.press("Enter")


def answering(page, *, accept):
    """Answers each of the page's questions, and keeps them."""
    questions = []

    async def answer(dialog):
        questions.append(dialog.message)
        await (dialog.accept() if accept else dialog.dismiss())

    page.on("dialog", answer)
    return questions


async def assert_gone(page, words):
    """From labels and attributes too."""
    shown = await page.locator("main").evaluate(
        "main => { const copy = main.cloneNode(true); copy.querySelector('#suggestions').remove();"
        " return copy.innerHTML }"
    )
    assert words not in shown.lower()


@pytest.mark.parametrize("card", ["#facts", "#messages"])
async def test_double_click_acts_once_though_another_row_has_moved_under_it(page, table, card):
    questions = answering(page, accept=True)
    await page.locator(f"{card} button:last-child").first.hover()
    await page.mouse.down()
    await page.mouse.up()
    await expect(page.locator("#news")).not_to_be_empty()
    await page.locator(f"{card} button:last-child").first.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    # A round trip, in which a second command would have had its effect.
    await press(page, "Pause")
    await press(page, "Resume")
    await expect(page.locator("#paused")).to_be_hidden()
    assert len((await table.profile("u1")).ledger.facts) == 2
    assert len(questions) == (card == "#messages")


async def test_hide_says_first_what_will_go_and_does_nothing_if_refused(page, table, typed):
    now = datetime.now(UTC)
    await typed(
        "u1", {"boots for my niece": "Person niece", "she takes a 4": "Person niece Said Foot 4"}, "s"
    )
    await search(page, "desk lamp")
    await expect(page.locator("#results li").first).to_be_visible()
    async with page.expect_event("dialog") as asked:
        await press(page, "Hide: boots for my niece")
    question = await asked.value
    for part in ("“boots for my niece”", "• niece\n", "niece: shoe size 4", "conversation will end"):
        assert part in question.message
    assert "kindle" not in question.message
    await question.dismiss()
    assert not (await table.controls("u1")).hidden
    await expect(page.locator("#conversation")).to_contain_text("desk lamp")

    answering(page, accept=True)
    await press(page, "Hide: boots for my niece")
    await expect(page.locator("#news")).to_have_text("Hidden. A new conversation has started.")
    assert len((await table.explain("u1", now)).entries) == 3
    await expect(page.locator("#conversation li")).to_have_count(0)


async def test_forgetting_a_person_says_first_that_their_facts_go_too(page, typed):
    await typed("u1", {"rain boots for my niece, she takes a 4": "Person niece Said Foot 4"})
    questions = answering(page, accept=True)
    await press(page, "Forget: niece")
    await expect(page.locator("#people li")).to_have_count(0)
    assert questions == ["This will be forgotten too:\n• niece: shoe size 4"]


@pytest.mark.parametrize("button", ["Forget: iphone 17", "Hide: case for my iPhone 17", "Erase"])
async def test_removed_words_leave_the_screen(page, button):
    answering(page, accept=True)
    await search(page, "phone case")
    await expect(page.locator(".memory")).to_contain_text("owns iphone 17")
    await press(page, button)
    await expect(page.locator("#news")).to_contain_text("A new conversation has started.")
    await assert_gone(page, "iphone")


@pytest.mark.parametrize("kind", [Forget, Hide, Erase])
async def test_words_removed_elsewhere_leave_the_conversation(page, table, kind):
    await search(page, "phone case")
    await expect(page.locator(".memory")).to_contain_text("owns iphone 17")
    now = datetime.now(UTC)
    [fact] = [entry for entry in (await table.explain("u1", now)).entries if entry.value == "iphone 17"]
    target = {Forget: {"fact_id": fact.id}, Hide: {"session_id": fact.evidence[0].session_id}, Erase: {}}
    await table.apply(kind(shopper_id="u1", at=now, **target[kind]), now)
    await expect(page.locator("#results")).to_be_empty()
    await expect(page.locator("#conversation")).not_to_contain_text("iphone")


async def test_failed_search_gives_the_typed_text_back(page):
    await page.route("**/v1/search", lambda route: route.abort(), times=1)
    await search(page, "desk lamp")
    await expect(page.locator("#problem")).to_have_text("The server does not answer.")
    await expect(page.locator("#query")).to_have_value("desk lamp")
    await page.keyboard.press("Enter")
    await expect(page.locator("#results li").first).to_contain_text("Lamp")
    await expect(page.locator("#conversation .mine")).to_have_count(1)
    await expect(page.locator("#query")).to_have_value("")


async def test_editing_the_shopper_box_puts_the_last_shopper_away(page):
    await search(page, "desk lamp")
    box = page.get_by_label("Shopper", exact=True)
    await box.fill("u2")
    await expect(page.locator("#ledger")).to_contain_text("Press Open")
    await expect(page.locator("#erase")).to_be_disabled()
    await expect(box).to_be_focused()
    for words in ("kindle", "lamp"):
        await assert_gone(page, words)
    for shopper, facts in (("u1", 3), ("u2", 0)):
        await box.fill(shopper)
        await box.press("Enter")
        await expect(page.locator("#summary")).to_have_text(f"from {facts} messages")
    await page.go_back()
    await expect(page.locator("#facts li")).to_have_count(3)
    await expect(box).to_have_value("u1")


async def test_keyboard_keeps_its_place(page, typed):
    answering(page, accept=True)
    rows, focused = page.locator("#facts li"), page.locator(":focus")
    await rows.nth(1).get_by_role("button", name="Forget").press("Enter")
    await expect(rows).to_have_count(2)
    await expect(rows.nth(1)).to_be_focused()
    await page.keyboard.press("Tab")
    name = await focused.get_attribute("aria-label")
    assert name.startswith("Edit")
    await typed("u1", {"dog food": "Maybe Pet dog"})
    await expect(page.locator("#candidates li")).to_have_count(1)
    await expect(focused).to_have_attribute("aria-label", name)
    await page.locator("#candidates button:last-child").press("Enter")
    await expect(page.locator("#candidates h3")).to_be_focused()
    await page.locator("#messages button").first.press("Enter")
    await expect(page.locator("#news")).to_have_text("Hidden.")
    await expect(page.locator("#messages li:focus")).to_have_count(1)


async def test_fact_that_no_product_names_is_said_to_match_nothing(page, typed):
    await typed("u2", {"case for my Pixel 3": "Said Own pixel 3"})
    await search(page, "phone case")
    await expect(page.locator(".memory")).to_have_text("Reordered by what is remembered: owns iphone 17")
    await page.goto(page.url.replace("=u1", "=u2"))
    await expect(page.locator("#facts li")).to_have_count(1)
    await search(page, "phone case")
    await expect(page.locator(".memory")).to_have_text(re.compile("none of the products .*: owns pixel 3"))


async def test_page_has_none_of_our_own_words(browser, start, table, typed, catalog):
    await typed("u1", HISTORY | {"boots for my son, maybe a 3": "Person son Maybe Foot 3"})
    await table.store([Message(shopper_id="u1", text="lamp", at=datetime.now(UTC))], datetime.now(UTC))
    api = await start(memory=HintService(table, Rollout.parse("shadow"), timeout=30), catalog=catalog)
    async with visiting(browser, str(api.base_url), "/#shopper=u1") as page:
        await search(page, "phone case")
        await expect(page.locator(".memory")).to_have_text("Memory changed nothing: it is not in use yet.")
        await expect(page.locator("#drops li").first).to_be_visible()
        ours = r"candidate|\barm\b|rule|verifier|quarantine|shadow|model|unplaced|unread|ledger|[a-z]_[a-z]"
        assert re.findall(ours, (await page.locator("main").inner_text()).lower()) == []


async def correct(page, old, new):
    await press(page, f"Edit: {old}")
    await page.keyboard.type(new)
    await page.keyboard.press("Enter")


async def test_edit_replaces_the_shoppers_fact_and_a_persons(page, typed, table):
    await typed("u1", {"rain boots for my niece, she takes a 4": "Person niece Said Foot 4"})
    for old, new in (("4", "5"), ("switch", "xbox"), ("iphone 17", "iphone 15"), ("kindle", "kindle")):
        await correct(page, old, new)
        await expect(page.locator("#news")).to_have_text("Saved.")
        await expect(page.locator("#ledger li", has_text=new).first).to_contain_text("You set this")
        await expect(page.locator("#ledger :focus")).to_have_count(1)
    ledger = (await table.profile("u1")).ledger
    assert sorted(fact.value for fact in ledger.facts) == ["iphone 15", "kindle", "xbox"]
    assert [(person.person, [f.value for f in person.facts]) for person in ledger.people] == [
        ("niece", ["5"])
    ]


@pytest.mark.parametrize(
    ("earlier", "new"), [({"charger for my iPhone": "Said Own iphone"}, "iphone 14"), ({}, "iphone")]
)
async def test_edit_replaces_a_fact_whose_name_meets_the_new_one(page, typed, table, earlier, new):
    await typed("u1", earlier)
    await page.reload()
    await correct(page, "iphone 17", new)
    await expect(page.locator("#news")).to_have_text("Saved.")
    assert sorted(fact.value for fact in (await table.profile("u1")).ledger.facts) == [
        new,
        "kindle",
        "switch",
    ]


async def test_refused_edit_keeps_its_text_and_the_old_fact(page, typed, table):
    await correct(page, "kindle", "zzqx")
    await expect(page.locator("#edit-problem")).to_contain_text("nothing has changed")
    await typed("u1", {"dog food": "Maybe Pet dog"})
    await expect(page.locator("#candidates li")).to_have_count(1)
    await expect(page.get_by_label("owns")).to_have_value("zzqx")
    await page.keyboard.press("Escape")
    await expect(page.locator("#facts :focus")).to_contain_text("kindle")
    assert "kindle" in [fact.value for fact in (await table.profile("u1")).ledger.facts]
