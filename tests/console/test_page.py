"""The Model view, and what holds for the whole page."""

from contextlib import closing

from playwright.sync_api import expect

from sarstream.store import open_database
from tests.console.pages import (
    TRAINING,
    csv_rows,
    downloaded,
    expect_pictures,
    give,
    overflow,
    press,
)
from tests.operations.test_watcher import publish_as_another_release
from tests.serving import chips, serve

NEW = chips(2, seed=1)


def test_the_page_has_a_strict_policy_and_is_no_part_of_the_api(server):
    for path in ("/", "/console/index.html", "/console/main.js"):
        policy = server.http.get(path).raise_for_status().headers["content-security-policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
    assert server.http.get("/console/%2e%2e/__init__.py").status_code == 404
    paths = server.http.get("/openapi.json").json()["paths"]
    assert not [path for path in paths if path == "/" or path.startswith("/console")]


def test_the_model_view_follows_the_stream_and_pins_a_version(page, trained):
    old = trained.model()["version"]
    page.goto(f"{trained.url}/#model")
    pin = page.get_by_role("button", name=f"Pin version {old}", exact=True)
    pin.focus()
    trained.learn(NEW, source="feed")
    model, outcomes = trained.model(), trained.http.get("/model/confusion").json()["outcomes"]
    expect(page.locator(".readout")).to_contain_text(f"at version {model['version']} ")
    expect(page.locator(".cells > *")).to_have_text([str(o["count"]) for o in outcomes])
    expect(page.locator(".bars a")).to_have_text([f"{k}{n}" for k, n in model["classes"].items()])
    expect_pictures(page.locator(".atoms img").first, 1)
    expect(pin).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_contain_text(f"version {old} (pinned)")
    assert trained.classify(NEW[:1])["model_version"] == old
    file = trained.http.get(f"/versions/{old}/file").content
    assert downloaded(page, f"Download version {old}").read_bytes() == file
    press(page, "Serve the latest")
    expect(page.locator(".banner.warn")).to_be_hidden()
    assert not trained.model()["pinned"]


def test_polling_and_an_outage_leave_what_is_being_typed(page, trained):
    page.goto(trained.url)
    field = give(page, {"new.npy": NEW[0][0]}).get_by_label("Other label")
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
    for view, shows in (("Classify", ".score"), ("Samples", ".card"), ("Model", ".matrix")):
        page.get_by_role("link", name=view, exact=True).click()
        for label in labels:
            expect(page.locator(shows).get_by_text(label, exact=True).first).to_be_attached()
        expect(page.locator("[onerror], [onload]")).to_have_count(0)
        for width in (360, 800, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            assert overflow(page) <= 0, (view, width)


def test_without_a_model_each_view_says_what_to_do_until_one_appears(page, empty):
    for view in ("samples", "model", "classify"):
        page.goto(f"{empty.url}/#{view}")
        expect(page).to_have_title(f"{view.title()} · sarstream")
        expect(page.get_by_text(f"sarstream send FOLDER --url {empty.url}")).to_be_visible()
    empty.add(chips(1), source="feed")
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    expect(page.get_by_text("There is no model yet")).to_be_hidden()


def test_a_version_that_cannot_be_read_is_named_with_the_cause(page, tmp_path):
    with serve(tmp_path) as server, closing(open_database(tmp_path)) as database:
        good = server.learn(TRAINING[:12])["model_version"]
        bad = publish_as_another_release(database, b"not a model")
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text(f"Version {bad} cannot be read")
        expect(page.locator("header")).to_contain_text(f"version {good}")


def test_an_optical_service_with_keys_asks_for_each_when_it_is_needed(page, tmp_path):
    read, write = "read-key-0123456789", "write-key-0123456789"
    keys = {"SARSTREAM_READ_KEY": read, "SARSTREAM_WRITE_KEY": write}
    with serve(tmp_path, "--preset", "optical", env=keys) as server:
        server.http.headers["Authorization"] = f"Bearer {write}"
        server.learn(TRAINING[:12])
        page.goto(server.url)
        dialog = page.get_by_role("dialog", name="Enter a key")
        expect(dialog.get_by_label("Key")).to_be_focused()
        page.keyboard.type("wröng\n")
        expect(dialog).to_contain_text("does not know this key")
        page.keyboard.type(f"{read}\n")
        row = give(page, {"new.npy": NEW[0][0]})
        expect_pictures(row.locator(".nearest img"), 5)
        press(row, "Confirm")
        expect(dialog).to_contain_text("The read key may not do this")
        page.keyboard.type(f"{write}\n")
        expect(row).to_contain_text("Added as")
        assert len(server.samples(source="console")) == 1
        page.goto(f"{server.url}/#model")
        page.reload()
        expect(page.locator(".versions")).to_contain_text("serving")
        press(page, "Forget key")
        press(dialog, "Cancel")
        expect(page.get_by_role("alert")).to_contain_text("needs a key")
        expect(page.locator(".versions")).to_have_count(0)
