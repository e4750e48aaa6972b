"""What holds for the whole page."""

from contextlib import closing

import psutil
from playwright.sync_api import expect

from sarstream.formats.scale import STATE_THE_SCALE
from sarstream.store import open_database
from tests.console.pages import (
    NEW,
    TRAINING,
    csv_rows,
    expect_pictures,
    give,
    overflow,
    pool,
    press,
)
from tests.operations.test_watcher import publish_as_another_release
from tests.serving import serve


def test_the_page_has_a_strict_policy_and_is_no_part_of_the_api(server):
    for path in ("/", "/console/index.html", "/console/main.js"):
        policy = server.http.get(path).raise_for_status().headers["content-security-policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
    assert server.http.get("/console/%2e%2e/__init__.py").status_code == 404
    paths = server.http.get("/openapi.json").json()["paths"]
    assert not [path for path in paths if path == "/" or path.startswith("/console")]


def test_a_frozen_service_turns_the_status_red_and_is_sent_no_change(page, trained):
    version = trained.model()["version"]
    page.goto(f"{trained.url}/#model")
    press(page, f"Pin version {version}")
    process = psutil.Process(trained.process.pid)
    process.suspend()
    try:
        press(page, "Pin")
        expect(page.get_by_role("dialog")).to_contain_text("Nothing was sent")
        expect(page.locator("#state .bad")).to_be_attached()
    finally:
        process.resume()
    expect(page.locator("#state .good")).to_be_attached()
    assert not trained.model()["pinned"]


def test_a_fix_for_programs_gives_way_to_one_for_the_page(page, server):
    page.goto(server.url)
    worded = "async (text) => (await import('./console/problems.js')).forAnalysts(text)"
    refusal = server.http.get("/versions/999999/file").json()["detail"]
    assert page.evaluate(worded, refusal) == "Version 999999 is not kept."
    assert (
        page.evaluate(worded, f"It is rough. {STATE_THE_SCALE}")
        == "It is rough. Choose its pixel scale."
    )


def test_polling_and_an_outage_leave_what_is_being_typed(page, trained):
    page.goto(trained.url)
    field = give(page, {"new.npy": NEW[0][0]}).get_by_label("Label")
    field.press_sequentially("half a wo")
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    trained.add([(NEW[1][0], "jeep")], source="feed")
    expect(page.locator("#state")).to_contain_text(f"{len(TRAINING) + 1} samples")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(field).to_be_focused()
    expect(field).to_have_value("half a wo")


def test_hostile_and_long_labels_and_names_stay_text_and_fit(page, empty):
    labels = [
        "<img src=x onerror=alert(1)>",
        '=HYPERLINK("x","y")',
        "__proto__",
        "دبابة " * 30 + "2",
    ]
    pairs = [(data, labels[i % 4]) for i, (data, _) in enumerate(TRAINING[:12])]
    empty.learn(pairs[:8], source="<b>&label=x")
    empty.learn(pairs[8:], source="<b>&label=x")
    pool(empty, NEW[:2])
    names = ['<svg onload="alert(1)">.npy', "@SUM(1,2).npy", "W" * 200]
    page.goto(empty.url)
    rows = give(page, dict(zip(names, (data for data, _ in pairs), strict=False)))
    expect(rows.locator(".origin")).to_have_text(names)
    assert sorted(rows.first.locator(".score bdi").all_text_contents()) == sorted(labels)
    assert [(row["file"], row["label"]) for row in csv_rows(page)] == [
        (names[0], labels[0]),
        (f"'{names[1]}", f"'{labels[1]}"),
        (names[2], labels[2]),
    ]
    views = {"Classify": ".score", "Label": ".score", "Samples": ".card", "Model": ".bars"}
    for view, shows in (views | {"History": ".operations"}).items():
        page.get_by_role("link", name=view, exact=True).click()
        for label in labels:
            expect(page.locator(shows).get_by_text(label, exact=True).first).to_be_attached()
        expect(page.locator("[onerror], [onload]")).to_have_count(0)
        for width in (360, 800, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            assert overflow(page) <= 0, (view, width)


def test_an_optical_service_asks_for_the_keys_that_would_do_and_shows_faults(page, tmp_path):
    read, ingest, write = (f"{kind}-key-0123456789" for kind in ("read", "ingest", "write"))
    keys = {
        "SARSTREAM_READ_KEY": read,
        "SARSTREAM_INGEST_KEY": ingest,
        "SARSTREAM_WRITE_KEY": write,
    }
    with serve(tmp_path, "--preset", "optical", env=keys) as server:
        server.http.headers["Authorization"] = f"Bearer {write}"
        server.learn(TRAINING[:6])
        page.goto(server.url)
        dialog = page.get_by_role("dialog", name="Enter a key")
        expect(dialog.get_by_label("Key")).to_be_focused()
        expect(dialog).to_contain_text("needs the read key or the write key.")
        page.keyboard.type("wröng\n")
        expect(dialog).to_contain_text("does not know this key")
        page.keyboard.type(f"{read}\n")
        row = give(page, {"new.npy": NEW[0][0]})
        expect_pictures(row.locator(".nearest img"), 5)
        row.locator(".score").first.click()
        expect(dialog).to_contain_text("This change needs the ingest key or the write key.")
        page.keyboard.type(f"{read}\n")
        expect(dialog).to_contain_text("The read key may not do this")
        page.keyboard.type(f"{ingest}\n")
        expect(row).to_contain_text("Stored as")
        assert len(server.samples(source="console")) == 1
        press(page, "Undo")
        expect(dialog).to_contain_text("This change needs the write key.")
        page.keyboard.type(f"{write}\n")
        expect(row).not_to_contain_text("Stored as")
        page.goto(f"{server.url}/#model")
        page.reload()
        expect(page.locator(".versions")).to_contain_text("serving")
        with closing(open_database(tmp_path)) as database:
            bad = publish_as_another_release(database, b"not a model")
        expect(page.get_by_role("alert")).to_contain_text(f"Version {bad} cannot be read")
        press(page, "Forget key")
        press(dialog, "Cancel")
        expect(page.get_by_role("alert")).to_contain_text("needs a key")
        expect(page.locator(".versions")).to_have_count(0)
