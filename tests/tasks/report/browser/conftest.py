import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.tasks.report.browser.reading import clock_at, drawn

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
MORNING = "2018-02-06T12:00Z"


# Playwright holds an event loop while it runs, so it must not outlive these tests.
@pytest.fixture(scope="package")
def devices():
    """A desktop and a phone, with no network."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        touch = {"has_touch": True, "is_mobile": True}
        yield [
            browser.new_context(
                viewport={"width": width, "height": 900}, offline=True, locale="en-US", **more
            )
            for width, more in [(1280, {}), (360, touch)]
        ]
        browser.close()


@pytest.fixture(scope="module")
def visit(devices):
    """Opens a file on the morning of `morning_warehouse`. What goes wrong is in the page's `faults`."""

    def open_page(path, phone=False):
        page = devices[phone].new_page()
        page.faults = faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.add_init_script(clock_at(MORNING))
        page.goto(path.as_uri())
        drawn(page)
        return page

    yield open_page
    for page in [page for device in devices for page in device.pages]:
        page.close()
