"""Listings, history, the check set and the console on a filled store, through each interface."""

import shutil
import tempfile
import time
from functools import partial
from itertools import islice

from playwright.sync_api import sync_playwright

from benchmarks.harness import show, timed
from sarstream.client import Client
from tests.console.conftest import QUIET
from tests.serving import run

LISTINGS = (
    "/model",
    "/model/confusion",
    "/model/basis",
    "/metrics",
    "/versions?limit=1000",
    "/history?limit=1000",
    "/history?kind=delete",
    "/trash",
    "/samples?limit=1000",
    "/samples?order=newest&label=T72",
    "/samples?role=check",
    "/samples?source=none",
    "/samples?name=7.npy",
    "/samples?meta.sensor=none",
    "/samples?predicted=T72&label=T62",
    "/samples?since=2100-01-01",
    "/samples/sources",
    "/samples/files",
    "/samples/suspects",
    "/pool/next",
)
PAGES = "classify", "label", "samples", "samples?order=suspect", "model", "history"
QUIET_SECONDS = 0.5  # Playwright calls the network idle after this long without a request.


def http(server, checks):
    def request(method, path, **body):
        work = partial(server.http.request, method, path, **body)
        return timed(f"{method} {path}", work).raise_for_status()

    def undo(answer):
        timed("  undoing it, until it is in use", partial(server.undo, answer))

    timed(f"{len(checks)} check samples", partial(server.learn, checks, role="check"))
    undo(request("PATCH", "/samples?label=T72&wait=true", json={"label": "renamed"}))
    undo(request("DELETE", "/samples?source=batch 1&wait=true"))
    request("DELETE", "/samples?source=batch 2&wait=true")
    for path in LISTINGS:
        request("GET", path)
    request("PUT", "/model/pin", json={"version": server.model()["latest"] - 1})
    request("DELETE", "/model/pin")
    request("DELETE", "/trash")


def python(server):
    with Client(server.url) as client:
        for name in ("samples", "sample_files", "suspects", "history", "versions"):
            found = islice(getattr(client, name)(), 2000)
            timed(f"Client.{name}, up to 2,000", partial(list, found))


def commands(server, folder):
    def command(name, *args):
        timed(f"sarstream {name}", partial(run, name, *args)).check_returncode()

    url = "--url", server.url
    deleted = server.http.delete("/samples?source=batch 1&wait=true").raise_for_status()
    command("undo", deleted.headers["Sarstream-Operation"], *url)
    command("pin", server.settled()["latest"], *url)
    for name in ("unpin", "status", "history"):
        command(name, *url)
    with tempfile.TemporaryDirectory() as scratch:
        command("backup", f"{scratch}/backup", "--data-dir", folder)
        command("export", f"{scratch}/export", *url)


def console(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for view in PAGES:
            page, start = browser.new_page(), time.perf_counter()
            page.goto(f"{server.url}/#{view}", wait_until="networkidle")
            show(f"  the console's #{view}", time.perf_counter() - start - QUIET_SECONDS, "s")
            page.close()
        browser.close()


def measure(server, folder, checks):
    """The store needs the sources that `load.teach` gives. It is left without the check samples."""
    http(server, checks)
    python(server)
    commands(server, folder)
    console(server)
    server.http.delete("/samples?role=check&wait=true").raise_for_status()
