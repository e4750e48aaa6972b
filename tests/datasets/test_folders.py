import os
import re

import numpy as np
import pytest

from sarstream.datasets import mstar
from sarstream.datasets.folders import find
from sarstream.errors import BadInput
from tests import files

PNG = files.png(np.ones((8, 8), np.uint8))
PHOENIX = files.phoenix(np.ones((8, 8)))


def labels(found, root):
    return {chip.path.relative_to(root).as_posix(): chip.label for chip in found.chips}


def names(omissions):
    return sorted(os.path.basename(path) for path, _ in omissions)  # noqa: PTH119


def tree(root, *paths):
    return files.tree(root, dict.fromkeys(paths, PNG))


@pytest.mark.parametrize(
    "expected",
    [
        {"T72/a.png": "T72", "Танк/B.PNG": "Танк", "0/no ending": "0"},
        {"train/T72/a.png": "T72", "test/T72/a.png": "T72", "test/BMP2/a.png": "BMP2"},
        {"ships/valid/cargo/a.png": "cargo", "ships/Train_Set/tanker/a.png": "tanker"},
        {"BMP2/SN_9563/a.png": "BMP2", "BMP2/SN_C21/a.png": "BMP2", "2S1/a.png": "2S1"},
        {"tank/img_1.png": "tank", "tanker/img_1.png": "tanker"},
        {"T72/images/a.png": "T72", "BMP2/2024-05-01/HH/a.png": "BMP2", "D7/Pass 2/a.png": "D7"},
        {"T72/a.png": "T72", "T72/x/a.png": "T72", "T72/y/z/a.png": "T72", "D7/a.png": "D7"},
        {"car/a.png": "car", "train/a.png": "train"},
        {"SN_132/a.png": "SN_132", "A64/a.png": "A64"},
    ],
    ids=lambda expected: " ".join(expected),
)
def test_a_chip_takes_the_label_of_its_class_folder(tmp_path, expected):
    root = tree(tmp_path / "root", *expected)
    found = find([root])
    assert labels(found, root) == expected
    assert not found.failed and not found.lone


@pytest.mark.parametrize(
    ("paths", "other", "inner"),
    [
        ("T72/132/a.png BMP2/9563/a.png BMP2/C21/a.png", "BMP2, T72", "132, 9563, C21"),
        ("train/T72/132/a.png train/D7/a.png", "D7, T72", "132, D7"),
        ("north/T72/a.png south/T72/a.png north/D7/a.png", "north, south", "D7, T72"),
        ("s/Patch/Cargo_x1.png s/Patch_Cal/Cargo_x1.png", "Cargo", "Patch, Patch_Cal"),
        ("a/Tug_1.png a/Cargo_2.png b/Tug_1.png b/Cargo_2.png", "Cargo, Tug", "a, b"),
    ],
)
def test_a_layout_with_two_readings_is_refused_with_patterns_that_work(
    tmp_path, paths, other, inner
):
    with pytest.raises(BadInput, match="two ways") as refusal:
        find([tree(tmp_path, *paths.split())])
    readings = re.findall("--label-from '(.+)' gives (.+)", str(refusal.value))
    assert [classes for _, classes in readings] == [other, inner]
    for pattern, classes in readings:
        found = find([tmp_path], label_from=pattern)
        assert ", ".join(sorted({chip.label for chip in found.chips})) == classes
    assert len(find([tmp_path], "T72").chips) == len(paths.split())


@pytest.mark.parametrize(
    ("pattern", "label"),
    [
        ("{label}/*/*", "sea"),
        ("*/{label}/*.png", "2024 (a)"),
        ("**/{label}_x*", "Bulk_Carrier"),
        ("**/*_y{label}.???", "7"),
        ("{label}/*", None),
    ],
)
def test_a_pattern_finds_the_label_or_the_chip_fails(tmp_path, pattern, label):
    found = find([tree(tmp_path, "sea/2024 (a)/Bulk_Carrier_x1_y7.png")], label_from=pattern)
    assert [chip.label for chip in found.chips] == [label] * bool(label)
    assert len(found.failed) == (label is None)


@pytest.mark.parametrize("paths", [["a.png"], ["train/a.png", "test/b.png"]])
def test_a_lone_folder_is_a_label_only_if_it_is_a_known_class(tmp_path, paths):
    found = find([tree(tmp_path / "unsorted", *paths)])
    found.check_lone(["T72", "Unsorted"])
    with pytest.raises(BadInput, match="--label"):
        found.check_lone(["T72"])


def test_several_named_folders_are_classes_unless_they_are_splits(tmp_path):
    tree(tmp_path, "T72/a.png", "D7/a.png", "train/a.png", "test/a.png")
    assert not find([tmp_path / "T72", tmp_path / "D7/a.png"]).lone
    assert find([tmp_path / "train", tmp_path / "test"]).lone


def test_images_in_other_formats_fail_with_how_to_convert_them(tmp_path):
    envi = {"ship/VV.img": b"1", "ship/VV.hdr": b"ENVI", "ship/VH": b"1", "ship/VH.hdr": b"ENVI"}
    found = find([files.tree(tmp_path, envi | {"ice/a.png": PNG})])
    assert names(found.failed) == ["VH", "VV.img"]
    assert all("gdal_translate" in why for _, why in found.failed)


def test_a_picture_beside_the_class_folders_makes_no_class(tmp_path):
    found = find([tree(tmp_path, "overview.png", "T72/a.png", "D7/a.png")])
    assert {chip.label for chip in found.chips} == {"T72", "D7"}
    assert names(found.failed) == ["overview.png"]
    assert len(find([tmp_path], labelled=False).chips) == 3


def test_a_small_folder_inside_the_only_class_is_not_guessed_at(tmp_path):
    found = find([tree(tmp_path / "T72", "a.png", "b.png", "blurred/c.png")])
    assert labels(found, tmp_path) == {"T72/a.png": "T72", "T72/b.png": "T72"}
    assert names(found.failed) == ["c.png"]


def test_the_label_comes_from_the_option_else_the_header_else_the_folder(tmp_path):
    files.tree(tmp_path, {"misc/a.015": PHOENIX, "misc/b.png": PNG})
    assert [chip.label for chip in find([tmp_path]).chips] == ["T72", "misc"]
    assert [chip.label for chip in find([tmp_path], " D7 ").chips] == ["D7", "D7"]


def test_the_current_folder_and_a_bare_file_name_have_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tree(tmp_path / "T72", "a.png"))
    here = type(tmp_path)()
    assert [chip.label for chip in find([here, here / "a.png"]).chips] == ["T72"]
    assert [chip.label for chip in find([here / "a.png"]).chips] == ["T72"]


def test_strays_are_skipped_and_unreadable_chips_fail(tmp_path):
    strays = {"._a.png": b"x", ".git/b.png": PNG, "Thumbs.db": b"x", "notes": b"BMP2"}
    strays["a.tif.ovr"] = files.tiff(np.ones((8, 8)))
    bad = {"empty.JPG": b"", "page.png": b"<html>", "cut.015": PHOENIX[:50], "a.gif": b"GIF89a"}
    folder = files.tree(tmp_path / "T72", {"a.png": PNG} | strays | bad)
    os.mkfifo(folder / "pipe")
    (folder / "gone.png").symlink_to("nowhere")
    found = find([tmp_path, tmp_path / "missing"])
    assert labels(found, tmp_path) == {"T72/a.png": "T72"}
    assert names(found.skipped) == ["._a.png", ".git", "Thumbs.db", "a.tif.ovr", "notes", "pipe"]
    assert names(found.failed) == sorted([*bad, "gone.png", "missing"])


def test_links_are_followed_but_never_in_a_circle(tmp_path):
    tree(tmp_path, "elsewhere/a.png", "root/D7/a.png")
    (tmp_path / "root/T72").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "root/D7/up").symlink_to(tmp_path)
    (tmp_path / "elsewhere/self").symlink_to(".")
    found = find([tmp_path / "root"])
    assert labels(found, tmp_path / "root") == {"D7/a.png": "D7", "T72/a.png": "T72"}


def test_a_folder_whose_name_is_not_text_fails_alone(tmp_path):
    found = find([tree(tmp_path, os.fsdecode(b"\xff/a.png"), "T72/a.png")])
    assert labels(found, tmp_path) == {"T72/a.png": "T72"}
    assert len(found.failed) == 1


@pytest.fixture
def cds(tmp_path):
    chips = "TRAIN/17_DEG/T72/SN_132/HB1.015", "TEST/15_DEG/T72/SN_132/HB2.015"
    return files.tree(
        tmp_path, {c + e: d for c in chips for e, d in (("", PHOENIX), (".JPG", PNG))}
    )


def test_mstars_layout_asks_for_a_split_and_reports_what_it_lacks(cds):
    with pytest.raises(BadInput, match=f"--split: {next(iter(mstar.SPLITS))}"):
        find([cds])
    found = find([cds / "TRAIN", cds / "TEST"], split="train")
    assert labels(found, cds) == {"TRAIN/17_DEG/T72/SN_132/HB1.015": "T72"}
    assert "ZIL131 at 17°" in found.skipped[-1][1]


def test_inside_the_layout_serials_belong_to_their_class_and_previews_are_skipped(cds):
    tree(cds, "TRAIN/17_DEG/BMP2/SN_9563/a.png")
    found = find([cds / "TRAIN/17_DEG"])
    assert [chip.label for chip in found.chips] == ["BMP2", "T72"]
    assert names(found.skipped) == ["HB1.015.JPG"]
