"""Real Chromium on a real `serve`. `make test-browser` runs these."""

import os
import shutil
from contextlib import ExitStack

import pytest
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from tests.conftest import POSTGRES
from tests.served import origin_in, served

expect.set_options(timeout=30_000)


def serve(stack, lab, *arguments):
    """Returns the origin. The server gets this process's key, so that it accepts a sign-in link made here."""
    return origin_in(stack.enter_context(served(lab, *arguments, env={"GRAPHIUM_SECRET_KEY": settings.SECRET_KEY})))


@pytest.fixture(scope="session")
def chromium():
    # Playwright keeps an event loop on this thread, and Django would take that for a reason to refuse queries.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    program = os.environ.get("GRAPHIUM_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    """One for all tests, since they share a server. `lab` gives each a fresh database in it."""
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="session")
def shared_server():
    """A function that gives the server's origin, and starts it for the first test that asks."""
    origins = []

    def origin_for(lab):
        if not origins:
            origins.append(serve(stack, lab, "--no-jobs"))
        return origins[0]

    with ExitStack() as stack:
        yield origin_for


@pytest.fixture
def visit(lab, chromium, shared_server):
    """Returns a signed-in tab. A console error or a foreign request fails the test.

    The shared server has no job worker, which would take jobs from `lab.run_jobs`. A test that needs one gets a server
    of its own, as every test does on Postgres, where each has a database of another name.
    """
    from knowledge.management.owner import first_sign_in_path

    faults = []

    def start(*, with_jobs=False, **options):
        origin = serve(stack, lab) if with_jobs or POSTGRES else shared_server(lab)
        context = stack.enter_context(chromium.new_context(base_url=origin, **options))
        context.route(
            lambda url: not url.startswith(origin), lambda route: (faults.append(route.request.url), route.abort())
        )
        context.on(
            "console", lambda message: message.type == "error" and faults.append(f"{message.text} {message.location}")
        )
        context.on("weberror", lambda error: faults.append(str(error.error)))
        tab = context.new_page()
        tab.goto(first_sign_in_path() or "/")
        return tab

    with ExitStack() as stack:
        yield start
    assert faults == []
