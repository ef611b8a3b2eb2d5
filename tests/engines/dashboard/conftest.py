"""The page's tests need a browser, which takes root to install."""

import contextlib

import pytest

from tests.dashboard.browser import chromium
from tests.dashboard.conftest import acting, org, repository, served
from tests.dashboard.tabs import DESKTOP, Tab, launched

__all__ = ["acting", "org", "repository", "served"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a dashboard. A script error, a breach of its policy or an outside request fails the test."""
    faults = []
    with contextlib.ExitStack() as stack:

        def open_page(client, **options):
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            page = stack.enter_context(context).new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.on("request", lambda request: request.url.startswith(client.url) or faults.append(request.url))
            page.goto(client.url)
            page.locator("#needs h2").wait_for()
            return page

        yield open_page
    assert faults == []


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def either_browser(request):
    with launched(request.param) as running:
        yield running


@pytest.fixture
def open_tab(either_browser):
    """Opens a dashboard in each browser in turn. A script error fails the test."""
    with contextlib.ExitStack() as stack:

        def open_one(url, size=DESKTOP, by_keyboard=False):
            tab = Tab(either_browser.open(*size), by_keyboard)
            stack.callback(tab.page.close)
            tab.page.goto(url)
            tab.sees("#needs h2")
            return tab

        yield open_one
    errors, either_browser.errors[:] = list(either_browser.errors), []
    assert errors == []
