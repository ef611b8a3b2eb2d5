"""The page's tests need a browser, which takes root to install."""

import contextlib

import pytest

from tests.dashboard.browser import chromium
from tests.dashboard.conftest import org, repository, served

__all__ = ["org", "repository", "served"]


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
