"""What the console's tests do in the browser."""

import csv
import io
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

from tests.serving import chips

WAIT_MS = 90_000  # only ends a test that would hang
TRAINING = chips(20)
NEW = chips(4, seed=1)


def pixels(pairs):
    return np.stack([np.load(io.BytesIO(data)) for data, _ in pairs])


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def labels(server, **conditions):
    return [sample["label"] for sample in server.samples(**conditions)]


def relabel(server, label, /, **conditions):
    """Do what a colleague might, behind the page's back."""
    return server.http.patch(
        "/samples", params=conditions, json={"label": label}
    ).raise_for_status()


def pool(server, pairs):
    files = [("files", (f"{i}.npy", data)) for i, (data, _) in enumerate(pairs)]
    answer = server.http.post("/pool?source=pool&wait=true", files=files).raise_for_status()
    return [receipt["id"] for receipt in answer.json()["samples"]]


@contextmanager
def held(page, url):
    """Keep back the requests that match until the block ends, as a slow link would."""
    waiting, is_open = [], False
    page.route(url, lambda route: route.continue_() if is_open else waiting.append(route))
    yield waiting
    is_open = True
    for route in waiting:
        route.continue_()


def give(page, files):
    """Choose files, given as {name: bytes}, and return the results once all are in."""
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    page.locator("input[multiple]").set_input_files(
        [{"name": name, "mimeType": "x/y", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator(".result").first).to_contain_text(next(iter(files)))
    expect(page.locator("progress")).to_be_hidden()
    return page.locator(".result")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def downloaded(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value


def csv_rows(page):
    with downloaded(page, "Download CSV").path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def expect_pictures(images, count):
    expect(images).to_have_count(count)
    expect(images.last).not_to_have_js_property("naturalWidth", 0)


def overflow(page):
    """How many pixels the page is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")
