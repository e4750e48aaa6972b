"""From an empty service to a model, and the Label view."""

import re

from playwright.sync_api import expect

from tests.console.pages import (
    NEW,
    TRAINING,
    expect_pictures,
    give,
    held,
    labels,
    pool,
    press,
)


def current(page):
    return int(page.locator(".desk .origin a").text_content().split()[1])


def expect_chip(page, id, *, shown=True):
    link = expect(page.locator(".desk .origin a"))
    (link.to_have_text if shown else link.not_to_have_text)(f"Sample {id}")


def test_a_folder_of_class_folders_teaches_an_empty_service(page, empty, tmp_path):
    files = {f"{label}/images/{i}.npy": data for i, (data, label) in enumerate(NEW[:9])}
    files |= {"loose.npy": NEW[9][0], "tank/notes.txt": b"no chip", "tank/.hidden": b""}
    for name, data in files.items():
        (tmp_path / "chips" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "chips" / name).write_bytes(data)
    page.goto(f"{empty.url}/#model")
    page.locator(".welcome").get_by_role("link", name="Add chips").click()
    page.locator("[webkitdirectory]").set_input_files(tmp_path / "chips")
    dialog = page.get_by_role("dialog", name="Add 11 chips")
    dialog.get_by_label("chips/truck").fill("lorry")
    assert empty.samples(role="any") == []
    press(dialog, "Add 10 with labels and 1 to the pool")
    expect(page.locator(".summary")).to_have_text("11 chips1 refused9 labelled1 in the pool")
    assert {s["name"]: s["label"] for s in empty.samples(role="any")} == {
        f"chips/{label}/images/{i}.npy": label.replace("truck", "lorry")
        for i, (_, label) in enumerate(NEW[:9])
    } | {"chips/loose.npy": None}
    expect(page.locator(".result").first.locator(".score")).to_have_count(3)
    expect(page.get_by_text("Too few chips").first).to_be_visible()
    press(page, "Undo")
    expect(page.locator(".summary")).not_to_contain_text("labelled")
    assert empty.samples(role="any") == []


def test_loose_chips_become_a_model_by_keyboard(page, empty):
    page.goto(empty.url)
    give(page, {f"{i}.npy": data for i, (data, _) in enumerate(NEW[::2])})
    press(page, "Add 6 to the pool")
    expect(page).to_have_title("Label · sarstream")
    truth = {s["id"]: NEW[2 * int(s["name"][:-4])][1] for s in empty.samples(role="pool")}
    for _ in truth:
        expect(page.locator(".desk")).to_be_focused()
        page.keyboard.type(f"{truth[current(page)]}\n")
    expect(page.get_by_text("The pool is empty")).to_be_visible()
    expect(page.locator("#state")).to_contain_text("version")
    assert {s["id"]: s["label"] for s in empty.samples()} == truth


def test_without_a_model_a_row_takes_a_label(page, empty):
    page.goto(empty.url)
    row = give(page, {"one.npy": NEW[0][0]})
    press(page, "Cancel")
    row.get_by_label("Label").fill("jeep")
    press(row, "Confirm")
    expect_pictures(row.locator("img"), 1)
    assert labels(empty) == ["jeep"]


def test_the_next_chip_is_there_at_once_and_every_step_can_be_undone(page, trained):
    pool(trained, NEW)
    page.goto(f"{trained.url}/#label")
    desk = page.locator(".desk")
    expect_pictures(desk.locator(".bands img"), 1)
    expect(desk.locator(".strip img").first).to_be_visible()
    expect(desk).to_contain_text("A suggestion")
    first, suggested = current(page), desk.locator("h3").text_content()
    page.reload()
    expect_chip(page, first)
    expect_pictures(desk.locator(".bands img"), 1)

    with held(page, re.compile(r"/(model|pool/next|samples\?)")):
        page.keyboard.press("Enter")
        second = current(page)
        assert second != first
        expect_pictures(desk.locator(".bands img"), 1)
    page.keyboard.press("ArrowRight")
    expect_chip(page, second, shown=False)
    expect(page.locator(".tiles")).to_contain_text(f"Labelled{len(TRAINING) + 1}")
    assert [(s["id"], s["label"]) for s in trained.samples(source="pool")] == [(first, suggested)]
    for id in (second, first):
        page.keyboard.press("ArrowLeft")
        expect_chip(page, id)
    assert labels(trained, source="pool") == []

    desk.get_by_label("Label").fill("jeep")
    desk.get_by_role("button", name="Confirm").dblclick()
    expect(page.locator(".tiles")).to_contain_text("Classes4")
    expect_chip(page, second)
    assert labels(trained, source="pool") == ["jeep"]


def test_a_colleagues_label_is_never_replaced(page, trained):
    pool(trained, NEW[:4])
    page.goto(f"{trained.url}/#label")
    expect(page.locator(".desk")).to_be_focused()
    with held(page, re.compile("/model$")):
        trained.http.patch(f"/samples/{current(page)}", json={"label": "jeep"}).raise_for_status()
        page.keyboard.type("van\n")
    expect(page.get_by_role("alert")).to_contain_text("It has left the pool")
    assert labels(trained, source="pool") == ["jeep"]
