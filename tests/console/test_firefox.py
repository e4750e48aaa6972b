from tests.console.firefox import ENTER, firefox
from tests.console.pages import NEW, labels, pool


def test_one_pass_through_every_view(trained, tmp_path):
    pool(trained, NEW[1:5])
    (file := tmp_path / "new.npy").write_bytes(NEW[0][0])
    with firefox(tmp_path / "profile") as tab:
        tab.do("Navigate", url=trained.url)
        tab.do("ElementSendKeys", id=tab.find("input[multiple]"), text=str(file))
        tab.find(".result:focus .score")
        tab.type(f"2S1{ENTER}")
        tab.find(".outcome", "Stored as")

        tab.click("header a", "Label")
        tab.find(".desk:focus img[src]")
        tab.type(f"2S1{ENTER}")

        tab.click("header a", "Samples")
        tab.click(".sidebar a", "2S1")
        tab.find(".title", "2S12 samples")
        tab.click(".card > .bare")
        tab.do("Refresh")
        tab.find("dialog img[src]")
        tab.click("dialog button", "Close")
        tab.find("body:not(:has(dialog))")
        tab.click("button", "Delete all…")
        tab.click("dialog button", "Delete 2 samples")
        tab.find(".title", "0 samples")

        tab.click("header a", "Model")
        tab.find(".versions", "serving")
        tab.click("header a", "History")
        tab.click(".operations button")
        tab.click("dialog button", "Undo")
        tab.find(".operations .undone", "Deleted 2 samples")
    assert labels(trained, label="2S1") == ["2S1", "2S1"]
