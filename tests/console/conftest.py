import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.pages import TRAINING, WAIT_MS
from tests.needs import need
from tests.serving import serve

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")  # no wider: Playwright occupies this thread's event loop
def browser():
    chromium = need(shutil.which("chromium"), "no chromium on PATH")
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_context(timezone_id="Asia/Kolkata", locale="en-US")
        browser.close()


@pytest.fixture
def page(browser):
    """A new tab. Its test fails on any uncaught error or breach of the security policy."""
    faults, tab = [], browser.new_page()
    tab.set_default_timeout(WAIT_MS)
    tab.set_viewport_size({"width": 1366, "height": 768})
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("dialog", lambda dialog: dialog.accept())
    yield tab
    browser.set_offline(False)
    tab.close()
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("store"), "--publish-seconds", 0.1) as running:
        yield running


@pytest.fixture
def empty(server):
    return server.emptied()


@pytest.fixture
def trained(server):
    """The service with TRAINING alone. It learns that again only after a test has changed it."""
    server.http.delete("/model/pin")
    erase = {"role": "any", "erase": True}
    for source in {sample["source"] for sample in server.samples(role="any")} - {"first"}:
        server.http.delete("/samples", params={"source": source} | erase).raise_for_status()
    if [s["label"] for s in server.samples()] != [label for _, label in TRAINING]:
        server.emptied().add(TRAINING, source="first").raise_for_status()
    server.settled()
    return server
