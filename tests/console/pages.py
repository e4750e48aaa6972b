"""What the console's tests do in the browser."""

import csv

from playwright.sync_api import expect

from tests.serving import chips

WAIT_MS = 90_000  # only ends a test that would hang
TRAINING = chips(20)


def give(page, files):
    """Choose files, given as {name: bytes}, and return the results once all are in."""
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    page.locator("input[type=file]").set_input_files(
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
    return started.value.path()


def csv_rows(page):
    with downloaded(page, "Download CSV").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def expect_pictures(images, count):
    expect(images).to_have_count(count)
    expect(images.last).not_to_have_js_property("naturalWidth", 0)


def overflow(page):
    """How many pixels the page is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")
