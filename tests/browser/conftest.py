"""Real Chromium on a real `serve`. `make test-browser` runs these."""

import os
import re
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.served import origin_in, served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def chromium():
    # Playwright keeps an event loop on this thread, and Django would take that for a reason to refuse queries.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    program = os.environ.get("GRAPHIUM_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(lab, chromium):
    """Starts the server and returns a signed-in tab. A console error or a foreign request fails the test."""
    faults = []

    def start(**options):
        printed = stack.enter_context(served(lab))
        origin = origin_in(printed)
        context = stack.enter_context(chromium.new_context(base_url=origin, **options))
        context.route(
            lambda url: not url.startswith(origin), lambda route: (faults.append(route.request.url), route.abort())
        )
        context.on(
            "console", lambda message: message.type == "error" and faults.append(f"{message.text} {message.location}")
        )
        context.on("weberror", lambda error: faults.append(str(error.error)))
        tab = context.new_page()
        link = re.search(r"/sign-in/\S+", printed)
        tab.goto(link[0] if link else "/")
        return tab

    with ExitStack() as stack:
        yield start
    assert faults == []
