import json

import numpy as np
import pytest
import rasterio
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rasterio.transform import Affine

from sarstream.datasets.boxes import cut_boxes
from sarstream.errors import BadInput
from sarstream.formats import read_chip
from tests import files

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

SCENE = np.random.default_rng(0).integers(1, 255, (200, 400), np.uint8)
WINDOW = np.s_[42:138, 72:168]  # Around the box 100,80,140,100.
CSV = b"file,label,xmin,ymin,xmax,ymax\na,ship,100,80,140,100\n"
COCO = {
    "images": [{"id": 7, "file_name": "a.png", "width": 400, "height": 200}],
    "categories": [{"id": 3, "name": "ship"}],
    "annotations": [{"image_id": 7, "category_id": 3, "bbox": [100, 80, 40, 20]}],
}
VOC = b"""<annotation><filename>old name.jpg</filename><size><width>400</width><height>200</height>
</size><object><name>ship</name><bndbox><xmin>100</xmin><ymin>80</ymin><xmax>140</xmax>
<ymax>100</ymax></bndbox></object></annotation>"""
YOLO = b"1 0.3 0.45 0.1 0.1\r\n\r\n"
POLYGON = b"1 0.25 0.4 0.35 0.4 0.35 0.5 0.25 0.5"


@pytest.fixture
def cut(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "scratch").mkdir()

    def cut(contents=None, boxes="boxes.csv", **options):
        files.tree(tmp_path, {"boxes.csv": CSV} | (contents or {}))
        return cut_boxes([tmp_path / "images"], tmp_path / boxes, tmp_path / "scratch", **options)

    return cut


@pytest.mark.parametrize(
    ("boxes", "contents"),
    [
        ("boxes.csv", {}),
        ("b.csv", {"b.csv": b"Image;X1;Y1;X2;Y2;Class\nimages\\a.png;100,0;80;140;100;ship\n"}),
        ("coco.json", {"coco.json": json.dumps(COCO).encode()}),
        ("voc", {"voc/a.xml": VOC}),
        ("labels", {"labels/a.txt": YOLO, "labels/classes.txt": b"car\nship\n"}),
        ("labels", {"labels/a.txt": YOLO, "data.yaml": b"names: [no, ship]"}),
        ("labels/a.txt", {"labels/a.txt": POLYGON, "data.yaml": b"names:\n  0: car\n  1: ship"}),
    ],
)
def test_every_kind_of_annotation_gives_the_same_chip(cut, tmp_path, boxes, contents):
    found = cut(contents | {"images/a.png": files.png(SCENE)}, boxes)
    [chip] = found.chips
    assert (chip.label, found.failed, found.skipped) == ("ship", [], [])
    assert chip.meta == {"image": str(tmp_path / "images/a.png"), "box": "100,80,140,100"}
    assert np.array_equal(read_chip(chip.path).pixels, SCENE[WINDOW])


def geotiff(path, values, dtype=None, **stated):
    profile = {"count": len(values), "height": 200, "width": 400, "dtype": dtype or values.dtype}
    place = {"crs": "EPSG:32631", "transform": Affine(10, 0, 5e5, 0, -10, 5e6)}
    with rasterio.open(path, "w", **profile, **place) as file:
        file.write(values)
        for name, value in stated.items():
            file.write_mask(value) if name == "mask" else setattr(file, name, value)


def snap(path, values):
    band = "<BAND_NAME>x</BAND_NAME><PHYSICAL_UNIT>intensity</PHYSICAL_UNIT>"
    band += "<NO_DATA_VALUE_USED>true</NO_DATA_VALUE_USED><NO_DATA_VALUE>7</NO_DATA_VALUE>"
    text = f"<Image_Interpretation><Spectral_Band_Info>{band}</Spectral_Band_Info>"
    tifffile.imwrite(path, values, extratags=[(65000, "s", 0, text + "</Image_Interpretation>")])


def palette(path):
    image = Image.fromarray(SCENE, "P")
    image.putpalette(np.repeat(np.arange(256)[::-1], 3).tolist())
    image.save(path, "PNG")


def npy(path, values):
    path.write_bytes(files.npy(values))


FLOATS, TWO = SCENE.astype(np.float32), np.array([SCENE, SCENE[::-1]], np.float32)
COLOUR = np.dstack([SCENE, SCENE[::-1], SCENE[:, ::-1]])
BANDS = {"bands": ("VH", "VV")}
SCENES = {
    "named bands": (lambda p: geotiff(p, TWO, descriptions=("Sigma0_VV", "Sigma0_VH")), BANDS),
    "no-data": (lambda p: geotiff(p, SCENE[None].astype("u2"), nodata=7), {}),
    "mask": (lambda p: geotiff(p, SCENE[None], mask=SCENE > 9), {}),
    "packed": (lambda p: geotiff(p, SCENE[None].astype("i2"), scales=[-0.1], units=["dB"]), {}),
    "complex": (lambda p: geotiff(p, TWO[:1] + 1j * TWO[1:], "complex_int16"), {}),
    "SNAP": (lambda p: snap(p, FLOATS), {}),
    "min is white": (lambda p: tifffile.imwrite(p, SCENE, photometric="miniswhite"), {}),
    "palette": (palette, {}),
    "colour": (lambda p: Image.fromarray(COLOUR).save(p, "BMP"), {"radar": False}),
    "alpha": (
        lambda p: Image.fromarray(np.dstack([SCENE, (SCENE > 9) * np.uint8(255)])).save(p, "PNG"),
        {},
    ),
    "jpeg": (lambda p: Image.fromarray(SCENE).save(p, "JPEG"), {}),
    "array": (lambda p: npy(p, FLOATS), {"scale": "intensity"}),
    "bands first": (lambda p: npy(p, TWO), BANDS),
}


@pytest.mark.parametrize(("write", "options"), SCENES.values(), ids=SCENES)
def test_a_chip_is_read_as_the_same_part_of_its_scene(cut, tmp_path, write, options):
    write(scene := tmp_path / "images/a.tif")
    found = cut()
    assert not found.failed
    chip, whole = read_chip(found.chips[0].path, **options), read_chip(scene, **options)
    np.testing.assert_allclose(chip.pixels, whole.pixels[WINDOW], rtol=1e-5)
    assert chip.scale == whole.scale
    assert chip.spacing == (whole.spacing and pytest.approx(whole.spacing, rel=1e-4))


@given(st.integers(0, 399), st.integers(0, 199), st.integers(1, 150), st.integers(1, 150))
def test_a_chip_holds_its_whole_box_near_its_middle(tmp_path_factory, left, top, width, height):
    right, bottom = min(left + width, 400), min(top + height, 200)
    scene = np.ones((200, 400), np.uint8)
    scene[top:bottom, left:right] = 2
    table = f"file,xmin,ymin,xmax,ymax\na.npy,{left},{top},{right},{bottom}".encode()
    folder = files.tree(tmp_path_factory.mktemp("a"), {"a.npy": files.npy(scene), "b.csv": table})
    [chip] = cut_boxes([], folder / "b.csv", folder, labelled=False).chips
    box = np.argwhere((pixels := np.load(chip.path)) == 2)
    assert len(box) == (right - left) * (bottom - top)
    assert np.abs(box.mean(axis=0) + 0.5 - np.divide(pixels.shape, 2)).max() <= 9


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,ship,140,80,100,100", "under one pixel"),
        ("a,ship,0.1,0.1,0.2,0.2", "under one pixel"),
        ("a,ship,500,80,540,100", "outside the image"),
        ('a,ship,"1,234",80,1300,100', "Write it as 1234"),
        ("a,ship,nan,80,140,100", "Write it as 1234"),
        ("a,NA,100,80,140,100", "has no label"),
        ("b,ship,100,80,140,100", "no image 'b'"),
        ("cut,ship,100,80,140,100", "cannot be read"),
    ],
)
def test_a_bad_box_fails_alone_and_names_its_cause(cut, row, cause):
    images = {"images/a.png": files.png(SCENE), "images/cut.png": files.png(SCENE)[:900]}
    found = cut(images | {"boxes.csv": CSV + row.encode()})
    assert len(found.chips) == 1
    assert [cause in why for _, why in found.failed] == [True]


def test_an_image_takes_no_boxes_from_its_namesake_in_another_split(cut):
    labels = {"labels/train/a.txt": YOLO, "labels/val/a.txt": b"0 0.5 0.5 0.1 0.1"}
    found = cut(labels | {"images/train/a.png": files.png(SCENE)}, "labels")
    assert [chip.label for chip in found.chips] == ["1"]
    assert "no image 'val/a'" in found.failed[0][1]


def test_annotations_that_do_not_fit_their_image_are_refused(cut):
    found = cut({"images/a.png": files.png(SCENE[:150]), "a.xml": VOC}, "a.xml")
    assert "image that was annotated" in found.failed[0][1]
    assert "not valid COCO" in cut({"a.json": b'{"images": []}'}, "a.json").failed[0][1]
    with pytest.raises(BadInput, match="xmin, ymin"):
        cut({"boxes.csv": b"file,label,x,y,w,h\na,ship,1,2,3,4"})
