import hashlib
import io

import numpy as np
from playwright.sync_api import expect

from sarstream.formats import as_file, split, to_npy
from tests.console.pages import TRAINING, csv_rows, expect_pictures, give, press
from tests.serving import chips, until

NEW = chips(2, seed=1)


def pixels(pairs):
    return np.stack([np.load(io.BytesIO(data)) for data, _ in pairs])


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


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
    expect(rows.last.get_by_label("Other label")).to_be_focused()
    rows.first.locator(".nearest button").first.click()
    expect(page.get_by_role("dialog", name=f"Sample {near[0]['id']}")).to_be_visible()
    assert trained.samples(source="console") == []


def test_the_keyboard_alone_confirms_and_corrects(page, trained):
    data = [data for data, _ in TRAINING[:3]]
    nudged = {f"{i}.npy": to_npy(2 * np.load(io.BytesIO(chip))) for i, chip in enumerate(data)}
    page.goto(trained.url)
    rows = give(page, nudged)
    second_best = rows.nth(1).locator(".score bdi").nth(1).text_content()
    expect(rows.first).to_be_focused()
    for key in ("Enter", "2", "l"):
        page.keyboard.press(key)
    page.keyboard.type("jeep 1\n")
    expect(page.locator(".summary")).to_contain_text("3 labelled")
    stored = {s["name"]: s["label"] for s in trained.samples(source="console")}
    assert stored == {"0.npy": TRAINING[0][1], "1.npy": second_best, "2.npy": "jeep 1"}


def test_a_stored_chip_is_relabelled_and_not_added_again(page, trained):
    [receipt] = trained.add(NEW[:1], source="earlier").json()["samples"]
    page.goto(trained.url)
    row = give(page, {"again.npy": NEW[0][0]})
    own = receipt["label"]
    # The second is a duplicate to the service, since the sample once had that label.
    for label, said in (("jeep", "to jeep"), (own, f"to {own}"), (own.upper(), "Already stored")):
        row.get_by_label("Other label").fill(label)
        press(row, "Set")
        expect(row.locator(".outcome")).to_contain_text(said)
        [sample] = trained.samples(source="earlier")
        assert sample["label"] == label.lower()
    assert trained.samples(source="console") == []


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
    expect(rows.last).to_contain_text("Not classified")
    for i in range(1, 12, 3):
        press(rows.nth(i), "Confirm")
    expect(page.locator(".summary")).to_contain_text("4 labelled")
    assert {s["name"]: s["sha256"] for s in trained.samples(source="console")} == {
        name: hashlib.sha256(as_file(split(data)[1])).hexdigest() for name, data in files.items()
    }


def test_hundreds_of_files_are_classified_around_a_bad_one(page, trained):
    many = chips(70, seed=2)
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
    expect(page.locator(".pager")).to_contain_text("21–40 of 211")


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


def test_decibels_are_classified_and_stored_once_their_scale_is_chosen(page, trained):
    page.goto(trained.url)
    row = give(page, {"db.npy": to_npy(20 * np.log10(pixels(TRAINING[:1])[0] + 1e-6) - 30)})
    expect(row).to_contain_text("Not classified")
    page.get_by_label("Pixel scale").select_option("db")
    press(page, "Try again")
    press(row, "Confirm")
    expect(row).to_contain_text("Added as")
    [sample] = trained.samples(source="console")
    assert (sample["scale"], sample["label"]) == ("db", TRAINING[0][1])


def test_a_chip_stored_under_another_scale_keeps_its_label(page, trained):
    trained.add([(NEW[0][0], "jeep")], source="earlier", scale="intensity").raise_for_status()
    page.goto(trained.url)
    row = give(page, {"again.npy": NEW[0][0]})
    row.get_by_label("Other label").fill("van")
    press(row, "Set")
    expect(row.locator(".outcome")).to_contain_text("with the scale intensity")
    assert [s["label"] for s in trained.samples(source="earlier")] == ["jeep"]
