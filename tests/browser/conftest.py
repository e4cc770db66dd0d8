"""Opens the HTML report in Chromium. Without Chromium these tests fail; they are never skipped."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from fieldlock.report.html.page import plan_as_html

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.fail("install Chromium, or set CHROMIUM to the path of Chromium or Chrome", pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-gpu", "--no-first-run"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a plan from a file. The test fails if the page logs an error or asks for anything but that file."""
    file, pages, errors, requests = tmp_path / "plan.html", [], [], set()

    def open_plan(plan, **options):
        file.write_text(plan_as_html(plan))
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", errors.append)
        page.on("console", errors.append)
        page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
        page.goto(file.as_uri())
        return page

    yield open_plan
    for page in pages:
        page.close()
    assert (errors, requests) == ([], {file.as_uri()})
