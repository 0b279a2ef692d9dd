import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.tasks.report.browser.reading import drawn

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
MORNING = "2018-02-06T12:00Z"


# Playwright holds an event loop while it runs, so it must not outlive these tests.
@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as one,
    ):
        yield one


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a file with no network, on the morning of `morning_warehouse`. What goes wrong is in the page's `faults`."""

    def open_page(path, phone=False):
        size = {"width": 360 if phone else 1280, "height": 900}
        page = browser.new_page(viewport=size, has_touch=phone, is_mobile=phone, offline=True)
        page.faults = faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.clock.set_system_time(MORNING)
        page.goto(path.as_uri())
        drawn(page)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
