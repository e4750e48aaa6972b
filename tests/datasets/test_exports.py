import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from sarstream.datasets import exports
from sarstream.datasets.folders import find
from tests import files

PNG = files.png(np.ones((8, 8), np.uint8))
AWKWARD = "'-2", "-2", "soft\u00adhyphen", "NA", "1.0", "a\\n", "'", "label", "戦車"
TEXTS = st.text(st.sampled_from("'=-\\\"nx0 ,;\t\r\n\u00a0\u00ad\U000e0001é戦"), max_size=6)


@given(st.sampled_from(AWKWARD), st.none() | TEXTS, st.dictionaries(TEXTS.filter(bool), TEXTS))
@example("x", "a.png", {"file": "b.png", "label": "NA", "role": "", "xmin": "1", "meta.a": "1.0"})
def test_an_export_is_read_back_exactly(tmp_path_factory, label, text, meta):
    folder = tmp_path_factory.mktemp("export")
    origin = {"name": text, "source": text, "arrived": "2024-05-01T12:00:00.123456+00:00"}
    shared = origin | {"data": PNG, "meta": meta, "scale": "db", "band": "VV"}
    roles = [("train", label), ("check", label), ("pool", None)]
    samples = [shared | {"id": k, "role": r, "label": y} for k, (r, y) in enumerate(roles)]
    assert exports.write(folder, samples) == 3
    found = find([folder])
    chips = sorted(found.chips, key=lambda chip: chip.path.name)
    assert [(chip.role, chip.label) for chip in chips] == roles, found.failed
    for chip in chips:
        assert (chip.origin, chip.meta, chip.scale, chip.band) == (origin, meta, "db", "VV")


def test_an_export_of_the_first_release_is_read_with_its_exact_labels(tmp_path):
    cells = {
        "'-2": "'-2",
        "-2": "'-2",
        "a\u00adb": "a\\xadb",
        "NA": "NA",
        "1.0": "1.0",
        "a/b": "a/b",
    }
    paths = {f"{exports.folder_name(label)}/1.png": label for label in cells}
    lines = [
        f"./{path},{cells[y]},,'=feed,2024-05-01T12:00:00+00:00,a.png" for path, y in paths.items()
    ]
    table = "\r\n".join(["file,label,scale,source,arrived,sent_as", *lines]).encode("utf-8-sig")
    found = find([files.tree(tmp_path, dict.fromkeys(paths, PNG) | {"manifest.csv": table})])
    assert {str(chip.path.relative_to(tmp_path)): chip.label for chip in found.chips} == paths
    assert {(c.origin["source"], c.origin["name"], c.role) for c in found.chips} == {
        ("=feed", "a.png", "train")
    }


@given(st.text(min_size=1, max_size=200) | st.sampled_from([".", "..", "nul", "a/b", "%2F"]))
def test_any_label_makes_one_ordinary_folder_name(label):
    name = exports.folder_name(label)
    assert not (set(name) & set("/\\:") or name.startswith(".") or name == "nul")
    assert 0 < len(name.encode()) <= 255
