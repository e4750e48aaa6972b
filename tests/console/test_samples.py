import re
from datetime import datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.console.pages import (
    NEW,
    TRAINING,
    downloaded,
    expect_pictures,
    held,
    labels,
    press,
    relabel,
)

INDIA = ZoneInfo("Asia/Kolkata")  # The browser's zone.


def numbers(samples):
    return [f"#{sample['id']}" for sample in samples]


def add(server, pairs, label=None, **options):
    pairs = [(data, label or own) for data, own in pairs]
    return server.add(pairs, **{"source": "feed"} | options).raise_for_status().json()["samples"]


def test_reload_and_back_keep_the_page_the_scroll_position_and_the_open_sample(page, trained):
    newest = trained.samples()[::-1]
    page.set_viewport_size({"width": 500, "height": 500})
    page.goto(f"{trained.url}/#samples")
    ids, dialog = page.locator(".card .muted"), page.get_by_role("dialog")
    expect(ids).to_have_text(numbers(newest[:48]))
    expect(page.get_by_role("button", name="Delete all")).to_be_hidden()
    press(page, "Next")
    expect_pictures(page.locator(".card img"), 12)
    ids.last.click()
    top = page.evaluate("scrollY")
    assert top > 0

    def expect_the_same_place():
        expect(dialog.get_by_role("heading").first).to_have_text(f"Sample {newest[-1]['id']}")
        expect(ids).to_have_text(numbers(newest[48:]))
        expect(page.locator("html")).to_have_js_property("scrollTop", top)

    page.reload()
    expect_the_same_place()
    dialog.get_by_role("link", name="first").click()
    expect(ids).to_have_count(48)
    expect(dialog).to_have_count(0)
    page.go_back()
    expect_the_same_place()
    press(dialog, "Delete")
    page.go_back()
    expect(dialog).to_have_count(0)
    press(page, "Previous")
    expect(ids).to_have_text(numbers(newest[:48]))


def test_the_counts_agree_and_the_cards_follow_the_store_also_after_an_outage(page, trained):
    [extra] = add(trained, NEW[:1])
    page.goto(f"{trained.url}/#samples?label=truck")
    expect(page.locator(".card").first).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("link", name="All classes").click()
    expect(page.locator(".title")).to_contain_text("does not answer")
    page.context.set_offline(False)
    expect_pictures(page.locator(".card img"), 48)

    relabel(trained, "jeep", source="feed")
    late = add(trained, NEW[1:3])
    for place in (".title p", ".pager", "[aria-label=Classes] [aria-current]"):
        expect(page.locator(place)).to_contain_text(str(len(TRAINING) + 3))
    expect(page.locator(".card").first).to_have_text(f"jeep#{extra['id']}")
    press(page, "Show newer samples")
    expect(page.locator(".card .muted").first).to_have_text(f"#{late[-1]['id']}")


def test_the_keyboard_alone_relabels_deletes_and_undoes(page, trained):
    first, second = add(trained, NEW[:2])
    page.goto(f"{trained.url}/#samples?source=feed&order=oldest")
    cards = page.locator(".card > .bare")
    cards.first.press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Label")).to_be_focused()
    page.keyboard.type("jeep\n")
    expect(cards.first).to_contain_text("jeep")
    expect(cards.first).to_be_focused()
    for key in ("ArrowRight", "Delete"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog", name=f"Delete sample {second['id']}?")).to_be_visible()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(cards).to_have_count(1)
    expect(cards).to_be_focused()
    assert labels(trained, source="feed") == ["jeep"]
    page.keyboard.press("Control+z")
    expect(cards.locator(".muted")).to_have_text(numbers([first, second]))


def test_samples_are_found_by_id_name_metadata_and_source(page, trained):
    options = {"source": "feed", "label": "jeep", "name": "pass/stack.npy[7]", "meta.site": "a=b"}
    trained.http.post("/samples", params=options, content=NEW[0][0]).raise_for_status()
    [sample] = trained.samples(source="feed")
    add(trained, NEW[1:3])
    ids = page.locator(".card .muted")
    searches = {"Id": f"#{sample['id']}", "File name": sample["name"], "Metadata": "site=a=b"}
    for caption, text in searches.items():
        page.goto(f"{trained.url}/#samples?source=feed")
        expect(ids).to_have_count(3)
        page.get_by_label(caption, exact=True).fill(text)
        press(page, "Show")
        expect(ids).to_have_text(numbers([sample]))
    page.get_by_role("link", name="site: a=b").click()
    expect(ids).to_have_count(3)
    page.get_by_role("link", name="Pool 0").click()
    page.get_by_role("navigation", name="Sources").get_by_role("link", name="feed 3").click()
    expect(ids).to_have_count(3)
    ids.last.click()
    expect(page.get_by_role("dialog")).to_contain_text("sitea=b")
    file = downloaded(page, "Download")
    assert (file.suggested_filename, file.path().read_bytes()) == ("stack-7.npy", NEW[0][0])


def test_a_wrong_label_comes_first_and_is_never_changed_to_an_old_name(page, trained):
    tanks = [(data + b"\0", "truck") for data, label in TRAINING if label == "tank"]
    trained.learn(tanks[:2], source="feed")
    page.goto(f"{trained.url}/#samples?source=feed")
    page.get_by_label("Order").select_option("suspect")
    cards = page.locator(".card")
    expect(cards.locator(".suggestion bdi")).to_have_text(["tank", "tank"])
    cards.first.locator(".bare").press("a")
    expect(cards.first.locator("bdi")).to_have_text(["tank"])
    relabel(trained, "panzer", label="tank")
    cards.last.locator(".bare").press("a")
    expect(cards.locator("bdi")).to_have_text(["panzer", "truck"])
    assert sorted(labels(trained, source="feed")) == ["panzer", "truck"]
    relabel(trained, "tank", label="panzer")


def test_a_double_click_on_a_slow_link_opens_one_dialog(page, trained):
    page.goto(f"{trained.url}/#samples?label=truck")
    card = page.locator(".card > .bare").first
    with held(page, re.compile(r"/samples/\d+$")):
        card.dblclick()
    expect(page.get_by_role("dialog").get_by_label("Label")).to_have_value("truck")
    expect(page.locator("dialog")).to_have_count(1)
    press(page, "Close")
    with held(page, re.compile(r"limit=1$")):
        for _ in range(2):
            press(page, "Relabel all…")
    expect(page.get_by_label("New label")).to_be_visible()
    expect(page.locator("dialog")).to_have_count(1)


def test_a_bulk_delete_takes_only_what_was_counted_and_cannot_seem_cancelled(page, trained):
    add(trained, NEW[:3], "jeep")
    add(trained, NEW[3:5], "van", source="other")
    add(trained, NEW[5:6], "jeep")
    page.goto(f"{trained.url}/#samples?label=jeep")
    press(page, "Delete all…")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Delete 4 samples?")
    relabel(trained, "jeep", source="other")
    press(page, "Delete 4 samples")
    expect(dialog).to_contain_text("Delete 6 samples?")
    assert len(trained.samples(label="jeep")) == 6

    late = add(trained, NEW[6:7], "jeep")
    with held(page, re.compile("expect=")):
        press(page, "Delete 6 samples")
        expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(2):
            page.keyboard.press("Escape")
        expect(dialog).to_be_visible()
    expect(page.locator(".card .muted")).to_have_text(numbers(late))
    press(page, "Undo")
    expect(page.locator(".card")).to_have_count(7)


def test_times_hold_in_any_zone_and_count_before_show_is_pressed(page, trained):
    noon = datetime(2024, 5, 1, 12, tzinfo=INDIA)
    for hours, (data, label) in enumerate(NEW[:4]):
        details = f'{{"arrived": "{(noon + timedelta(hours=hours)).isoformat()}"}}'
        form = {"label": label, "details": details}
        trained.http.post("/samples?source=feed", files={"files": data}, data=form)
    since = page.get_by_label("Arrived from")
    for time in ("2024-05-01T07:30Z", "2024-05-01T09:30+02:00", quote("2024-05-01T13:00+05:30")):
        page.goto(f"{trained.url}/#samples?source=feed&since={time}")
        expect(since).to_have_value("2024-05-01T13:00")
        expect(page.locator(".title p")).to_have_text("3 samples")
    natural = "e => { const c = e.cloneNode(); document.body.append(c); return c.offsetWidth }"
    assert since.bounding_box()["width"] >= since.evaluate(natural) - 1  # AM and PM fit.
    page.get_by_label("Arrived before").first.fill("2024-05-01T14:30")
    press(page, "Delete all…")
    expect(page.get_by_role("dialog", name="Delete 2 samples?")).to_be_visible()
    assert page.url.endswith(quote("2024-05-01T09:00:00.000Z"))


def test_a_rename_takes_the_check_set_along_and_a_merge_says_that_it_is_one(page, trained):
    add(trained, NEW[:2], "jeep")
    add(trained, NEW[2:3], "jeep", role="check")
    page.goto(f"{trained.url}/#samples?label=jeep")
    press(page, "Relabel all…")
    page.get_by_label("New label").fill("van")
    press(page.get_by_role("dialog", name="Rename the class jeep"), "Rename")
    expect(page.locator(".card bdi")).to_have_text(["van", "van"])
    assert labels(trained, source="feed", role="any") == ["van"] * 3
    press(page, "Relabel all…")
    page.get_by_label("New label").fill("TANK")
    press(page.get_by_role("dialog", name="Merge van into tank"), "Merge")
    expect(page.locator(".title h2")).to_have_text("tank")
    assert trained.history()[0]["kind"] == "merge"
    press(page, "Undo")
    expect(page.get_by_role("link", name="van 2")).to_be_visible()
