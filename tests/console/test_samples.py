from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.console.pages import TRAINING, downloaded, expect_pictures, press
from tests.serving import chips

NEW = chips(2, seed=1)


def numbers(samples):
    return [f"#{sample['id']}" for sample in samples]


def test_the_gallery_pages_through_all_samples_or_one_class(page, trained):
    newest = trained.samples()[::-1]
    page.goto(f"{trained.url}/#samples")
    ids = page.locator(".card .muted")
    expect(ids).to_have_text(numbers(newest[:48]))
    expect(page.get_by_role("button", name="Delete all")).to_be_hidden()
    press(page, "Next")
    expect(ids).to_have_text(numbers(newest[48:]))
    expect_pictures(page.locator(".card img"), 12)
    page.locator(".classes").get_by_text("truck").click()
    expect(ids).to_have_text(numbers(s for s in newest if s["label"] == "truck"))
    page.go_back()
    expect(ids).to_have_count(48)


def test_the_keyboard_alone_relabels_and_deletes_samples(page, trained):
    first, second = trained.add(NEW[:2], source="feed").json()["samples"]
    page.goto(f"{trained.url}/#samples?source=feed&order=oldest")
    cards = page.locator(".card > .bare")
    cards.first.press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Label")).to_be_focused()
    assert downloaded(page, "Download").read_bytes() == NEW[0][0]
    page.get_by_role("dialog").get_by_label("Label").focus()
    page.keyboard.type("jeep\n")
    expect(cards.first).to_contain_text("jeep")
    for key in ("ArrowRight", "Delete"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog", name=f"Delete sample {second['id']}?")).to_be_visible()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(cards).to_have_count(1)
    expect(cards).to_be_focused()
    assert [(s["id"], s["label"]) for s in trained.samples(source="feed")] == [
        (first["id"], "jeep")
    ]


def test_a_wrong_label_comes_first_and_one_key_puts_it_right(page, trained):
    tank = next(data for data, label in TRAINING if label == "tank")
    [wrong] = trained.learn([(tank + b"\0", "truck")], source="feed")["samples"]
    page.goto(f"{trained.url}/#samples?source=feed")
    page.get_by_label("Order").select_option("suspect")
    card = page.locator(".card")
    expect(card.locator(".suggestion bdi")).to_have_text("tank")
    page.get_by_label("Source").fill("")
    press(page, "Show")
    ranked = trained.http.get("/samples/suspects", params={"limit": 48}).json()["samples"]
    expect(card.locator(".muted")).to_have_text(numbers(ranked))
    card = card.filter(has=page.get_by_text(f"#{wrong['id']}", exact=True))
    card.locator(".bare").press("a")
    expect(card.locator("bdi")).to_have_text(["tank"])
    assert trained.samples(source="feed")[0]["label"] == "tank"


def test_deleting_all_that_match_takes_only_those_that_were_counted(page, trained):
    trained.add(NEW[:3], source="bad feed")
    page.goto(f"{trained.url}/#samples?source=bad+feed")
    press(page, "Delete all…")
    press(page, "Cancel")
    press(page, "Delete all…")
    expect(page.get_by_role("dialog", name="Delete 3 samples?")).to_contain_text("bad feed")
    [late] = trained.add(NEW[3:4], source="bad feed").json()["samples"]
    press(page, "Delete 3 samples")
    expect(page.locator(".card .muted")).to_have_text(numbers([late]))
    assert trained.model()["samples"] == len(TRAINING) + 1


def test_arrival_times_are_the_browsers_own(page, trained):
    arrived = datetime.fromisoformat(trained.samples()[0]["arrived"])
    soon_after = arrived.astimezone(ZoneInfo("Asia/Kolkata")) + timedelta(minutes=2)
    page.goto(f"{trained.url}/#samples")
    for bound, total in (("Arrived before", len(TRAINING)), ("Arrived from", 0)):
        page.get_by_label(bound).fill(f"{soon_after:%Y-%m-%dT%H:%M}")
        press(page, "Show")
        expect(page.locator(".title p")).to_have_text(f"{total} samples")
        expect(page.get_by_role("button", name="Delete all")).to_be_visible(visible=total > 0)
        page.get_by_label(bound).fill("")


def test_relabelling_a_whole_class_renames_it(page, trained):
    trained.add([(data, "jeep") for data, _ in NEW[:2]], source="feed")
    page.goto(f"{trained.url}/#samples?label=jeep")
    press(page, "Relabel all…")
    page.get_by_label("New label").fill("JEEP")
    press(page, "Relabel")
    expect(page.locator(".title h2")).to_have_text("JEEP")
    expect(page.locator(".card bdi")).to_have_text(["JEEP", "JEEP"])
    assert trained.model()["classes"]["JEEP"] == 2
