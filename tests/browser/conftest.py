import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.server import Server
from tests import chromium
from tests.browser.steps import create_account
from tests.homes import with_small_library
from tests.support import cannot_run, eventually

expect.set_options(timeout=60_000)
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
FIND_FAULTS = """runOnly => axe.run({runOnly, resultTypes: ['violations']})
    .then(found => found.violations)"""
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21aa"]


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if not (path := chromium.find(playwright)):
            cannot_run(
                "NO CHROMIUM: THE BROWSER TESTS DID NOT RUN. Install it, or run `make test`."
            )
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """A page in a browser of its own. A script error or a request elsewhere fails the test."""
    contexts, faults = [], []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(request.url)

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def new_page(**options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        )
        contexts[-1].set_default_timeout(60_000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", note_request)
        page.on("console", note_message)
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, browser):
    """For tests that need no empty installation. Its `cookies` are those of its admin, ann."""
    home = with_small_library(tmp_path_factory.mktemp("shared"))
    with Server(home, "--no-demo", "--processes", "1") as server:
        with browser.new_page() as page:
            create_account(page, server.admin_link, "ann")
            server.cookies = page.context.storage_state()
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def signed_in(shared_server, new_page):
    """The admin's home page."""
    page = new_page(storage_state=shared_server.cookies)
    page.goto(shared_server.url)
    return page


@pytest.fixture
def inspect():
    """Checks a page against WCAG AA. With SCREENSHOTS set to a folder, it saves a picture too."""

    def inspect(page, name, rules=WCAG_AA):
        expect(page.locator(".chart:not(.js-plotly-plot)")).to_have_count(0)
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_load_state()
            page.screenshot(path=f"{folder}/{name}.png", full_page=True)
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        found = page.evaluate(FIND_FAULTS, rules)
        assert not [(fault["id"], fault["nodes"][0]["html"]) for fault in found], name
        # A chart takes a moment to follow a change of the window's size.
        eventually(lambda: page.evaluate("document.documentElement.scrollWidth <= innerWidth"), 10)

    return inspect
