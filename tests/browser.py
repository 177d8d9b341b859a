"""A page in headless Chromium that fails its test on any script error or outside request."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

expect.set_options(timeout=60_000)


@asynccontextmanager
async def visiting(origin, path):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    faults = []

    async def stay_home(route):
        faults.append(f"asked for {route.request.url}")
        await route.abort()

    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program) as browser,
    ):
        page = await browser.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        await page.route(lambda url: not url.startswith((origin, f"blob:{origin}")), stay_home)
        await page.goto(origin + path)
        yield page
    assert faults == []
