from collections import Counter

import pytest

from sarstream.datasets import mstar
from sarstream.errors import BadInput

PUBLISHED = {
    "train": 2747,
    "validation": 696,
    "standard": 2425,
    "variants": 3203,
    "eoc1-train": 1195,
    "eoc1": 1151,
    "eoc2-train": 996,
    "eoc2": 2710,
    "unknown-train": 1850,
    "slicy": 274,
}


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def chosen(root, split):
    return [(path.name, label) for path, label in mstar.select(root, split)]


@pytest.mark.parametrize("rendering", ["JPEG", "JPEG-e"])
def test_splits_have_their_published_sizes(data, rendering):
    root = data / "mstar" / rendering
    assert {split: len(mstar.select(root, split)) for split in mstar.SPLITS} == PUBLISHED


def test_a_partial_rendering_gives_what_it_has_and_names_the_rest(data):
    raw = data / "mstar" / "raw"
    labels = Counter(label for _, label in mstar.select(raw, "train"))
    assert labels == {"BMP2": 24, "BTR70": 24, "T72": 24}
    assert "2S1 at 17°" in map(str, mstar.absent(raw, "train"))
    assert len(mstar.select(raw, "slicy")) == 5


@pytest.mark.parametrize(
    ("train", "test"),
    [("train", "variants"), ("validation", "eoc2"), ("eoc1-train", "eoc1"), ("eoc2-train", "eoc2")],
)
def test_training_and_test_splits_share_no_chips(train, test):
    assert not set(mstar.SPLITS[train]) & set(mstar.SPLITS[test])


def test_a_fuller_download_adds_no_other_scene_depression_or_serial(tmp_path):
    touch(
        tmp_path,
        "CD2/30_DEG/COL2/SCENE1/2S1/HB1.000",
        "CD2/30_DEG/COL2/SCENE3/2S1/HB2.000",
        "CD2/45_DEG/COL2/SCENE1/2S1/HB3.000",
        "VARIANTS/30_DEG/COL2/SCENE1/A64/HB1.024",
        "VARIANTS/30_DEG/COL2/SCENE1/A04/HB4.017",
    )
    assert chosen(tmp_path, "eoc1") == [("HB1.000", "2S1"), ("HB1.024", "T72")]


def test_letter_case_does_not_matter(tmp_path):
    touch(tmp_path, "train/17_deg/bmp2/sn_9563/hb1.000.JPG", "17_Deg/col2/scene1/zsu_23_4/hb1.jpeg")
    assert [label for _, label in chosen(tmp_path, "train")] == ["BMP2", "ZSU_23_4"]


def test_previews_and_stray_files_are_not_chips(tmp_path):
    names = "HB1.005", "HB1.JPG", "HB2.005", "index.htm", "._HB1.005", ".DS_Store"
    touch(tmp_path / "17_DEG/COL2/SCENE1/D7", *names)
    assert chosen(tmp_path, "train") == [("HB1.005", "D7"), ("HB2.005", "D7")]


def test_a_chip_that_two_cds_carry_is_taken_once(tmp_path):
    touch(
        tmp_path,
        "MSTAR_PUBLIC_MIXED_TARGETS_CD1/15_DEG/COL2/SCENE1/SLICY/HB1.015",
        "MSTAR_PUBLIC_TARGETS_CHIPS/SLICY/15_DEG/HB1.015",
    )
    assert chosen(tmp_path, "slicy") == [("HB1.015", "SLICY")]


def test_several_renderings_are_refused_by_name_and_can_be_listed(tmp_path):
    touch(tmp_path, "all/JPEG/17_DEG/D7/HB1.005.jpeg", "all/raw/17_DEG/D7/HB1.005", "notes.txt")
    with pytest.raises(BadInput, match=r"several renderings.*JPEG and .*raw"):
        mstar.select(tmp_path, "train")
    assert mstar.renderings(tmp_path) == [tmp_path / "all/JPEG", tmp_path / "all/raw"]


def test_a_missing_or_misspelt_split_is_refused(tmp_path):
    touch(tmp_path, "17_DEG/D7/HB1.005")
    with pytest.raises(BadInput, match=r"no chips of MSTAR's 'eoc1' split.*2S1 at 30°"):
        mstar.select(tmp_path, "eoc1")
    with pytest.raises(BadInput, match="Choose one of: train"):
        mstar.select(tmp_path, "test")


def test_only_depression_folders_make_a_layout(tmp_path):
    touch(tmp_path, "cd/17_DEG/T72/SN_132/HB1.015", "own/T72/a.png", "own/17_DEG/ship/a.png")
    assert mstar.is_layout(tmp_path / "cd")
    assert not mstar.is_layout(tmp_path / "own")
    assert not mstar.is_layout(tmp_path / "cd/17_DEG/T72")
    assert mstar.identify(tmp_path / "cd/17_DEG/T72/SN_132") == ("T72", "132", 17, 1)


def test_links_that_loop_are_followed_once(tmp_path):
    touch(tmp_path, "17_DEG/D7/HB1.005")
    (tmp_path / "17_DEG/again").symlink_to(tmp_path)
    assert chosen(tmp_path, "train") == [("HB1.005", "D7")]
