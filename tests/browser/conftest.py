import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.services import CHROMIUM


@pytest.fixture
def new_page():
    """Opens a page with cookies of its own. A script error or a breach of the page's policy fails the test."""
    if not CHROMIUM:
        pytest.skip("Put chromium on PATH, or set ANCHORLINE_TEST_CHROMIUM.")
    problems = []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def open_page(**options):
            page = browser.new_context(**options).new_page()
            page.on("pageerror", problems.append)
            page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message))
            return page

        yield open_page
        browser.close()
    assert problems == []
