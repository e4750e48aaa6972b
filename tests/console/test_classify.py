import hashlib
import itertools

import numpy as np
from playwright.sync_api import expect

from sarstream.formats import as_file, split, to_npy
from tests.console.pages import (
    NEW,
    TRAINING,
    csv_rows,
    expect_pictures,
    give,
    labels,
    pixels,
    press,
    relabel,
    saved,
)
from tests.serving import chips, until

# The model is sure of these, and they are not the stored bytes.
KNOWN = {f"{i}.npy": to_npy(2 * chip) for i, chip in enumerate(pixels(TRAINING[:3]))}
BLANK = {f"blank{i}.npy": to_npy(np.full((64, 64), float(i))) for i in range(3)}


def stored(server):
    return {sample["name"]: sample["label"] for sample in server.samples(source="console")}


def test_a_result_shows_the_services_answer_and_why(page, trained):
    [answer] = trained.classify(NEW[:1], explain=True)["predictions"]
    page.goto(trained.url)
    rows = give(page, {"new.npy": NEW[0][0], "blank.npy": to_npy(np.zeros((64, 64)))})
    expect(rows.first.locator(".score bdi")).to_have_text(list(answer["scores"]))
    near = answer["explanation"]["nearest"]
    expect(rows.first.locator(".nearest bdi")).to_have_text([n["label"] for n in near])
    expect_pictures(rows.first.locator("img"), 3 + len(near))
    expect(rows.last.locator("h3")).to_contain_text("Unknown")
    rows.last.press("Enter")  # asks for a label, and confirms nothing
    expect(rows.last.get_by_label("Label")).to_be_focused()
    rows.first.locator(".nearest button").first.click()
    expect(page.get_by_role("dialog", name=f"Sample {near[0]['id']}")).to_be_visible()
    assert trained.samples(source="console") == []


def test_the_keyboard_alone_confirms_corrects_and_undoes(page, trained):
    page.goto(trained.url)
    rows = give(page, {"notes.txt": b"no chip"} | KNOWN)
    second_best = rows.nth(2).locator(".score bdi").nth(1).text_content()
    expect(rows.first).to_be_focused()
    page.keyboard.type("\n\n2\njeep 1\n")  # The first Enter passes over the refused file.
    expect(page.locator(".summary")).to_contain_text("3 labelled")
    assert stored(trained) == {"0.npy": TRAINING[0][1], "1.npy": second_best, "2.npy": "jeep 1"}
    page.keyboard.press("Control+z")
    expect(page.locator(".summary")).to_contain_text("2 labelled")
    assert list(stored(trained)) == ["0.npy", "1.npy"]


def test_a_typed_label_is_what_is_stored_on_any_row(page, trained):
    page.goto(trained.url)
    rows = give(page, BLANK | KNOWN)
    page.keyboard.type("2S1\n")
    rows.nth(3).focus()
    page.keyboard.type("2S1\n")
    rows.last.get_by_label("Label").fill("jeep")
    press(rows.last, "Confirm")
    expect(page.locator(".summary")).to_contain_text("3 labelled")
    assert stored(trained) == {"blank0.npy": "2S1", "0.npy": "2S1", "2.npy": "jeep"}


def test_a_correction_is_the_headline_and_enter_never_replaces_it(page, trained):
    page.goto(trained.url)
    rows = give(page, KNOWN)
    page.keyboard.type("jeep\n")
    expect(rows.first.locator(".outcome")).to_contain_text("Stored as")
    expect(rows.first.locator("h3")).to_have_text("jeep")
    rows.first.press("Enter")
    expect(rows.nth(1)).to_be_focused()
    trained.http.put("/model/pin", json={"version": trained.settled()["version"] - 1})
    page.reload()  # The row no longer knows that its chip is stored.
    rows = give(page, KNOWN)
    expect(rows.first.locator("h3")).to_have_text(TRAINING[0][1])
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("already stored as jeep")
    expect(rows.first.locator("h3")).to_have_text("jeep")
    assert stored(trained) == {"0.npy": "jeep"}


def test_a_stored_chip_is_relabelled_and_not_added_again(page, trained):
    [receipt] = trained.add(NEW[:1], source="earlier").json()["samples"]
    page.goto(trained.url)
    row = give(page, {"again.npy": NEW[0][0]})
    own = receipt["label"]
    # The second is a duplicate to the service, since the sample once had that label.
    for label, said in (("jeep", "to jeep"), (own, f"to {own}"), (own.upper(), "already stored")):
        row.get_by_label("Label").fill(label)
        press(row, "Confirm")
        expect(page.locator(".toast")).to_contain_text(said)
        assert labels(trained, source="earlier") == [label.lower()]
    assert stored(trained) == {}


def test_open_rows_and_the_csv_follow_the_model_and_the_store(page, trained):
    page.goto(trained.url)
    rows = give(page, KNOWN)
    page.keyboard.type("jeep\n\n")
    expect(rows.last.locator(".score", has_text="jeep")).to_be_enabled()
    relabel(trained, "van", label="jeep")
    trained.http.delete("/samples?name=1.npy&source=console&wait=true").raise_for_status()
    found = csv_rows(page)
    [sample] = trained.samples(source="console")
    assert [(row["stored_label"], row["sample_id"]) for row in found] == [
        ("van", str(sample["id"])),
        ("", ""),
        ("", ""),
    ]
    expect(rows.first.locator("h3")).to_have_text("van")
    expect(rows.last.locator(".score", has_text="van")).to_be_enabled()
    expect(page.locator(".classify").get_by_text("jeep")).to_have_count(0)


def test_enter_does_not_confirm_an_answer_that_has_only_just_changed(page, trained):
    page.goto(trained.url)
    row = give(page, {"new.npy": NEW[0][0]})
    page.evaluate("performance.now = () => 1e9")  # No time passes.
    trained.learn([(NEW[0][0] + b"\0", "jeep")], source="feed")
    expect(row.locator("h3")).to_have_text("jeep")
    row.press("Enter")
    expect(row).to_contain_text("This has just changed")
    page.evaluate("performance.now = () => 2e9")
    row.press("Enter")
    expect(row).to_contain_text("Stored as")


def test_an_old_version_cannot_bring_a_renamed_class_back(page, trained):
    old = TRAINING[0][1]
    trained.http.put("/model/pin", json={"version": trained.model()["version"]})
    page.goto(trained.url)
    row = give(page, KNOWN).first
    relabel(trained, "renamed", label=old)
    page.keyboard.press("Enter")  # Sooner than the page would hear of the rename by itself.
    expect(row).to_contain_text("No longer a class")
    expect(row.locator(".score", has_text=old)).to_be_disabled()
    row.press("Enter")
    expect(row.get_by_label("Label")).to_be_focused()
    assert old not in trained.model()["classes"]
    relabel(trained, old, label="renamed")


def test_failed_saves_are_counted_listed_and_retried(page, trained):
    page.goto(trained.url)
    give(page, KNOWN)
    page.context.set_offline(True)
    page.keyboard.type("jeep\nvan\n")
    page.get_by_text("2 saves failed").click()
    expect(page.locator("#notices li")).to_contain_text(["0.npy as jeep", "1.npy as van"])
    page.context.set_offline(False)
    press(page, "Retry")
    expect(page.locator(".summary")).to_contain_text("2 labelled")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert stored(trained) == {"0.npy": "jeep", "1.npy": "van"}


def test_each_chip_of_a_stack_is_stored_as_the_service_would_cut_it(page, trained):
    stack = pixels(NEW[:3])
    colour = np.repeat((stack / stack.max() * 255).astype(np.uint8)[..., None], 3, axis=3)
    files = {
        "plain.npy": saved(stack),
        "fortran.npy": saved(np.asfortranarray(stack.astype(">f8"))),
        "complex.npy": saved(stack.astype(np.complex64)),
        "colour.npy": saved(colour),
    }
    page.goto(trained.url)
    rows = give(page, files | {"single.npy": saved(colour[0]), "cut.npy": saved(stack)[:-5]})
    expect(rows).to_have_count(14)
    expect(rows.last).to_contain_text("Refused")
    for i in range(1, 12, 3):
        rows.nth(i).locator(".score").first.click()
    expect(page.locator(".summary")).to_contain_text("4 labelled")
    assert {s["name"]: s["sha256"] for s in trained.samples(source="console")} == {
        f"{name}[1]": hashlib.sha256(as_file(split(data)[1])).hexdigest()
        for name, data in files.items()
    }


def test_the_page_and_the_service_agree_on_what_is_a_stack(page, server):
    count = """async (cases) => {
        const { split } = await import("./console/stack.js");
        const file = (head, size) => new Blob([Uint8Array.from(head), new Uint8Array(size)]);
        const parts = cases.map(([head, size, ...how]) => split(file(head, size), ...how));
        return (await Promise.all(parts)).map((blobs) => blobs.length);
    }"""
    cases, expected = [], []
    for shape in itertools.product((2, 5, 20, 32), (20, 32), (2, 10, 20, 32)):
        data, size = saved(np.zeros(shape, np.uint8)), int(np.prod(shape))
        for bands, band in (((), None), ((), "2"), (("VH", "VV"), None)):
            cases.append((list(data[:-size]), size, list(bands), band))
            expected.append(len(split(data, bands=bands, band=band)))
    page.goto(server.url)
    assert page.evaluate(count, cases) == expected


def test_pages_of_files_are_classified_around_a_bad_one(page, trained):
    many = chips(15, seed=2)
    files = {f"{i}.npy": data for i, (data, _) in enumerate(many)}
    page.goto(trained.url)
    rows = give(page, {"notes.txt": b"no chip"} | files)
    expect(rows.first).to_contain_text("not in a known format")
    bad, *good = csv_rows(page)
    assert (bad["label"], "known format" in bad["error"]) == ("", True)
    assert [(row["file"], row["label"]) for row in good] == [
        (name, answer["label"])
        for name, answer in zip(files, trained.classify(many)["predictions"], strict=True)
    ]
    rows.last.press("ArrowDown")
    expect(page.locator(".result:focus")).to_contain_text("19.npy")
    expect(page.locator(".pager")).to_contain_text("21–40 of 46")


def test_a_dropped_folder_gives_its_chips_without_hidden_files(page, trained, tmp_path):
    (folder := tmp_path / "pass" / "inner").mkdir(parents=True)
    for name in ("10.npy", "9.npy", ".hidden"):
        (folder / name).write_bytes(NEW[0][0])
    page.goto(f"{trained.url}/#model")
    expect(page.locator(".tiles")).to_be_visible()
    data = {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}
    protocol = page.context.new_cdp_session(page)

    def drag(step):
        protocol.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
        return page.evaluate("window.moves")

    # Chromium ignores a drop until it has heard that the page accepts the drag.
    page.evaluate("window.moves = 0; addEventListener('dragover', () => window.moves++)")
    drag("dragEnter")
    until(lambda: drag("dragOver") > 2)
    drag("drop")
    expect(page.locator(".origin")).to_have_text(["pass/inner/9.npy", "pass/inner/10.npy"])


def test_a_refused_file_offers_the_scale_or_the_band_that_it_needs(page, trained):
    first, second = pixels(TRAINING[:2])
    files = {
        "db.npy": to_npy(20 * np.log10(first + 1e-6) - 30),
        "db2.npy": to_npy(20 * np.log10(second + 1e-6) - 30),
        "two.npy": saved(np.dstack([first, second])),
    }
    page.goto(trained.url)
    rows = give(page, files)
    expect(rows.first).to_contain_text("choose that pixel scale")
    expect(rows.last).to_contain_text("Choose its band")
    assert "--" not in page.locator("main").inner_text()
    rows.first.get_by_label("Pixel scale").select_option("db")
    press(rows.first, "Try again")
    expect(page.locator(".refused")).to_have_count(1)
    rows.last.get_by_label("Band").fill("2")
    press(rows.last, "Try again")
    expect(rows.last.locator("h3")).to_have_text(TRAINING[1][1])
    press(rows.last, "Confirm")
    press(rows.first, "Confirm")
    expect(page.locator(".summary")).to_contain_text("2 labelled")
    assert [(s["scale"], s["band"], s["label"]) for s in trained.samples(source="console")] == [
        (None, "2", TRAINING[1][1]),
        ("db", None, TRAINING[0][1]),
    ]


def test_a_chip_stored_under_another_scale_keeps_its_label(page, trained):
    trained.add([(NEW[0][0], "jeep")], source="earlier", scale="intensity").raise_for_status()
    page.goto(trained.url)
    page.get_by_label("Pixel scale").select_option("amplitude")
    row = give(page, {"again.npy": NEW[0][0]})
    row.get_by_label("Label").fill("van")
    press(row, "Confirm")
    expect(row.locator(".outcome")).to_contain_text("with the scale intensity")
    assert [s["label"] for s in trained.samples(source="earlier")] == ["jeep"]
