import shutil

import pytest
from playwright.sync_api import sync_playwright

from tasks.report import write_report
from tasks.report.names import INDEX, page_name
from tests.tasks.report.sample import sample_warehouse

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="session")
def sample():
    return sample_warehouse()


@pytest.fixture(scope="session")
def report(sample, tmp_path_factory):
    return write_report(sample.con, tmp_path_factory.mktemp("report")).parent


# Playwright holds an event loop while it runs, so it must not outlive the module.
@pytest.fixture(scope="module")
def visit(report):
    """Opens a symbol's page, or the overview, in a browser. What goes wrong there is in the page's `faults`."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)

        def open_page(symbol=None, width=1280):
            page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
            page.faults = faults = []
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("requestfailed", lambda request: faults.append(request.url))
            page.on("request", lambda r: r.url.startswith(report.as_uri()) or faults.append(r.url))
            page.goto((report / (page_name(symbol) if symbol else INDEX)).as_uri())
            if symbol:
                page.evaluate("drawing")
            return page

        yield open_page
        browser.close()
