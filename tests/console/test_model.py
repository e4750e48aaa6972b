"""The Model and History views."""

import pytest
from playwright.sync_api import expect

from tests.console.pages import NEW, TRAINING, downloaded, expect_pictures, press
from tests.serving import chips, until

FEED = chips(12, seed=3)


def test_the_view_follows_the_stream_under_the_pointer_and_pins_a_version(page, trained):
    old = trained.learn(FEED, source="feed")["model_version"]
    page.goto(f"{trained.url}/#model")
    pin = page.get_by_role("button", name=f"Pin version {old}", exact=True)
    pin.hover()
    trained.learn(NEW[:3], source="feed")

    def shows_those_kept():
        kept = trained.http.get("/versions?kept=true").json()["versions"]
        shown = page.locator(".versions tbody th").all_text_contents()
        return [int(text.split()[0]) for text in shown] == [v["version"] for v in kept]

    until(shows_those_kept)

    readout = page.locator(".readout").last
    page.locator(".plot").last.hover(position={"x": 1, "y": 50})
    pointed_at = readout.text_content()
    new = trained.learn(NEW[3:6], source="feed")["model_version"]
    expect(page.locator(".versions tbody th").first).to_have_text(f"{new} serving")
    expect(readout).to_have_text(pointed_at)
    expect_pictures(page.locator(".atoms img").first, 1)

    pin.click()
    press(page.get_by_role("dialog", name=f"Pin version {old}?"), "Pin")
    expect(page.locator("#state")).to_contain_text(f"version {old} (pinned)")
    assert trained.classify(NEW[:1])["model_version"] == old
    file = trained.http.get(f"/versions/{old}/file").content
    assert downloaded(page, f"Download version {old}").path().read_bytes() == file
    press(page, "Undo")
    expect(page.locator("#state")).to_contain_text(f"version {new} ")


@pytest.fixture
def misled(trained):
    """A service with a check set, after a feed has called many chips of every class trucks."""
    trained.learn(chips(15, seed=4), source="check", role="check")
    wrong = [(data, "truck") for data, _ in chips(50, seed=5)]
    assert trained.add(wrong, source="bad feed", wait=True).json()["held_back"]
    return trained


def test_a_bad_feed_is_named_traced_and_undone(page, misled):
    model = misled.model()
    page.goto(f"{misled.url}/#model")
    notice = page.get_by_role("alert")
    expect(notice).to_contain_text(f"Version {model['latest']} is held back")
    expect(notice.get_by_role("link", name="bad feed")).to_be_visible()
    expect(page.locator(".bars a.bad bdi")).to_have_text("bad feed")
    for version in misled.http.get("/versions?kept=true&limit=2").json()["versions"]:
        row = page.locator(
            "tr", has=page.get_by_label(f"Pin version {version['version']}", exact=True)
        )
        shown = row.locator("[data-name='Check accuracy']").text_content()
        assert float(shown[:-1]) == pytest.approx(100 * version["check"]["accuracy"], abs=0.1)
        assert ("held back" in row.text_content()) == version["held_back"]

    for width in (1024, 700, 375):
        page.set_viewport_size({"width": width, "height": 768})
        table = page.locator(".scroll:has(.versions)")
        assert table.evaluate("e => e.scrollWidth - e.clientWidth") == 0
        expect(table.get_by_role("button", name="Download").first).to_be_visible()
        names, cells = (page.locator(s).bounding_box() for s in (".matrix .rows", ".cells"))
        assert (names["y"], names["height"]) == pytest.approx((cells["y"], cells["height"]), abs=1)

    outcomes = misled.http.get("/model/confusion").json()["outcomes"]
    worst = max((o for o in outcomes if o["label"] != o["predicted"]), key=lambda o: o["count"])
    for entry in (
        page.locator(".cells a").nth(outcomes.index(worst)),
        page.locator(".mistakes a").first,
    ):
        entry.click()
        expect(page.locator(".title")).to_have_text(f"truck{worst['count']} samples")
        expect(page.locator(".tags")).to_contain_text(f"Taken for: {worst['predicted']}")
        page.go_back()

    notice.get_by_role("link", name="Find the change").click()
    newest = page.locator(".operations li").first
    expect(newest).to_contain_text("Added 150 samples: truckSource: bad feed")
    newest.get_by_role("button").click()
    press(page.get_by_role("dialog"), "Undo")
    expect(page.locator(".operations .undone").first).to_contain_text("Added 150 samples")
    expect(notice).to_be_hidden()
    assert misled.model()["samples"] == len(TRAINING)


def test_the_trash_is_counted_restored_from_and_emptied(page, trained):
    trained.http.delete("/trash")
    for sample in trained.add(NEW[:2], source="feed").json()["samples"]:
        trained.http.delete(f"/samples/{sample['id']}")
    page.goto(f"{trained.url}/#history")
    trash = page.locator("section", has_text="To bring samples back")
    expect(trash).to_contain_text("2 samples")
    trash.get_by_role("link", name="Show the deletes").click()
    expect(page.locator(".operations li", has_text="Added")).to_have_count(0)
    page.locator(".operations button").first.click()
    press(page.get_by_role("dialog"), "Undo")
    expect(trash).to_contain_text("1 sample.")
    press(page, "Empty the trash…")
    press(page, "Erase")
    expect(trash).to_contain_text("It is empty")
    assert [s["id"] for s in trained.samples(source="feed")] == [sample["id"]]
