"""A page in headless Chromium that fails its test on any script error or outside request."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager

from playwright.async_api import async_playwright, expect
from playwright.sync_api import sync_playwright

from tests.ports import free_port

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    """The address of one browser for all tests. Each has its own event loop, so it is run from a thread."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    port = free_port()
    options = {"executable_path": program, "args": [f"--remote-debugging-port={port}"]}
    with ThreadPoolExecutor(1) as thread:
        playwright = thread.submit(lambda: sync_playwright().start()).result()
        try:
            thread.submit(playwright.chromium.launch, **options).result()
            yield f"http://127.0.0.1:{port}"
        finally:
            thread.submit(playwright.stop).result()


@asynccontextmanager
async def visiting(address, origin, path):
    faults = []

    async def stay_home(route):
        faults.append(f"asked for {route.request.url}")
        await route.abort()

    async with (
        async_playwright() as playwright,
        await playwright.chromium.connect_over_cdp(address) as browser,
        await browser.new_context() as context,
    ):
        page = await context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        await page.route(lambda url: not url.startswith((origin, f"blob:{origin}")), stay_home)
        await page.goto(origin + path)
        yield page
    assert faults == []
