import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import Visitor
from tests.support.shared import unavailable

expect.set_options(timeout=30_000)


@pytest.fixture
def visitor():
    """Makes a visitor of a server, who is not yet signed in."""
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(Visitor(server))


# Not for the whole session: while Playwright runs, no other test can start an event loop on this thread.
@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        unavailable("Chromium was not found, so the browser's tests did not run")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Opens a page, signed in by link. An error in its console, a dialog or a request to elsewhere fails the test."""
    contexts, faults = [], []

    def opened(server, name="admin", role="member", *, refusals=(), **settings):
        def logged(message):
            # Chromium logs the status of a refused form, which some tests ask for.
            if message.type == "error" and not any(f"status of {status}" in message.text for status in refusals):
                faults.append((page.url, message.text, message.location["url"]))

        contexts.append(chromium.new_context(base_url=server.url, locale="en-GB", **settings))
        page = contexts[-1].new_page()
        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.http(name, role).post("/api/sign-in-links").json()["path"])
        page.get_by_role("button", name=f"Sign in as {name}").click()
        page.wait_for_url("/")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
