"""Read boxes from COCO, Pascal VOC, YOLO and CSV annotations."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import globox
import yaml

from sarstream.datasets.found import Omission
from sarstream.datasets.tables import CORNERS, MISSING, Row, read_table
from sarstream.errors import BadInput
from sarstream.records import Scale

Corners = tuple[float, ...]  # Left, top, right and bottom, from the image's top left corner.

YOLO_NAMES = "data.yaml", "dataset.yaml", "classes.txt", "obj.names", "classes.names"
NOT_YOLO_BOXES = re.compile(r"(classes|train|val|valid|test|readme.*|licen[cs]e)\.txt", re.I)
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?\d+,(?!\d{3}$)\d+")


class Box(NamedTuple):
    where: str
    image: tuple[str, ...]  # The names that its image may have, the likeliest first.
    label: Callable[[], str]  # It raises if there is none, which matters only to some commands.
    corners: Corners
    relative: bool = False  # If so, the corners are shares of the image's sides.
    image_size: tuple[int, int] | None = None
    scale: Scale | None = None
    meta: dict[str, str] = {}  # noqa: RUF012

    def in_pixels(self, width: int, height: int) -> Corners:
        """Return the corners on an image of this size, or refuse a box that was not drawn on it."""
        if self.image_size not in (None, (width, height)):
            raise BadInput(
                f"{self.where} is for an image whose width and height are {self.image_size}, but "
                f"this one's are {width, height}. Use the image that was annotated."
            )
        sides = (width, height) * 2 if self.relative else (1,) * 4
        left, top, right, bottom = corners = tuple(
            map(math.prod, zip(self.corners, sides, strict=True))
        )
        if not (right - left >= 1 and bottom - top >= 1):
            raise BadInput(
                f"{self.where} has the box {corners}, under one pixel wide or high. Correct it."
            )
        if not (0 <= (left + right) / 2 <= width and 0 <= (top + bottom) / 2 <= height):
            raise BadInput(
                f"{self.where} has a box outside the image, which is {width} pixels wide and "
                f"{height} high. Correct it."
            )
        return corners


def read_boxes(path: Path, failed: list[Omission]) -> list[Box]:
    """Read an annotation file, or a folder of VOC's or YOLO's files. Note the faulty ones."""
    if not path.exists():
        raise BadInput(f"There is no {path}. Name an annotation file, or a folder of them.")
    folder, files = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
    files = [f for f in files if not f.name.startswith(".") and not f.name.endswith(".aux.xml")]
    voc = [file for file in files if file.suffix.lower() == ".xml"]
    yolo = [f for f in files if f.suffix == ".txt" and not NOT_YOLO_BOXES.fullmatch(f.name)]
    if voc:
        boxes = [box for file in voc for box in _voc(file, folder, failed)]
    elif yolo:
        names = _yolo_names(folder)
        boxes = [box for file in yolo for box in _yolo(file, folder, names, failed)]
    elif path.is_dir():
        raise BadInput(
            f"{path} holds no Pascal VOC (.xml) or YOLO (.txt) files. "
            "For COCO or CSV, name the file itself."
        )
    elif path.suffix.lower() == ".json":
        boxes = _coco(path, failed)
    else:
        boxes = list(_csv(path, failed))
    if not boxes and not failed:
        raise BadInput(f"{path} holds no boxes. Name the annotations of these images.")
    return boxes


@contextmanager
def _reading(where: Path | str, kind: str, failed: list[Omission]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # globox raises every kind of error, assertions included.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        failed.append((where, f"It is not valid {kind} ({cause}). Correct it."))


def _box(box: Any, where: str, image: tuple[str, ...], **stated: Any) -> Box:
    return Box(where, image, lambda: str(box.label), box.ltrb, **stated)


def _coco(path: Path, failed: list[Omission]) -> list[Box]:
    with _reading(path, "COCO", failed):
        return [
            _box(box, str(path), (image.image_id,), image_size=image.image_size)
            for image in globox.AnnotationSet.from_coco(path)
            for box in image.boxes
        ]
    return []


def _voc(path: Path, folder: Path, failed: list[Omission]) -> list[Box]:
    with _reading(path, "Pascal VOC", failed):
        image = globox.Annotation.from_pascal_voc(path)
        # The name inside the file is often stale, since images are renamed with their annotations.
        names = *_image_names(path, folder), image.image_id
        return [_box(box, str(path), names, image_size=image.image_size) for box in image.boxes]
    return []


def _yolo(path: Path, folder: Path, names: dict[str, str], failed: list[Omission]) -> Iterator[Box]:
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not (values := line.split()):
            continue
        with _reading(where := f"{path} line {number}", "YOLO", failed):
            # A longer line is a polygon or a turned box.
            read = (
                globox.BoundingBox.from_yolo_seg
                if len(values) > 6
                else globox.BoundingBox.from_yolo_v5
            )
            box = read(line, image_size=(1, 1))
            if names and box.label not in names:
                raise ValueError(f"the list of classes has no number {box.label}")
            box.label = names.get(box.label, box.label)
            yield _box(box, where, _image_names(path, folder), relative=True)


def _image_names(annotation: Path, folder: Path) -> tuple[str, ...]:
    """An image has its annotation's name, and `labels/train/a.txt` is for `images/train/a.png`."""
    parts = annotation.relative_to(folder).with_suffix("").parts
    inner = "/".join("images" if part == "labels" else part for part in parts)
    return inner, annotation.stem


def _yolo_names(folder: Path) -> dict[str, str]:
    """Return the names of the class numbers, from a list in this folder or the two above it."""
    folders = folder, *folder.absolute().parents[:2]
    lists = [base / name for base in folders for name in YOLO_NAMES if (base / name).is_file()]
    if not lists:
        return {}
    try:
        text = lists[0].read_text("utf-8-sig")
        is_yaml = lists[0].suffix == ".yaml"
        names = yaml.load(text, yaml.BaseLoader)["names"] if is_yaml else text.splitlines()
        return dict(names) if isinstance(names, dict) else {str(k): n for k, n in enumerate(names)}
    except (ValueError, LookupError, TypeError, yaml.YAMLError) as error:
        raise BadInput(
            f"{lists[0]} does not list YOLO's class names in UTF-8. Correct it."
        ) from error


def _csv(path: Path, failed: list[Omission]) -> Iterator[Box]:
    rows = read_table(path)
    headings = next(
        filter(None, (row.headings(names) for row in rows[:1] for names in CORNERS)), []
    )
    if rows and not headings:
        raise BadInput(f"{path} has no boxes. Head their corners xmin, ymin, xmax and ymax.")
    for row in rows:
        cells = [row.others.pop(heading) for heading in headings]
        try:
            row.check()
            if not all(map(MISSING.fullmatch, cells)):  # Such a row is an image with no objects.
                corners = tuple(_number(row, cell) for cell in cells)
                scale, meta = row.read_scale(), row.read_meta()
                yield Box(row.where, (row.file,), row.read_label, corners, scale=scale, meta=meta)
        except BadInput as error:
            failed.append((f"a box of {row.file}", str(error)))


def _number(row: Row, cell: str) -> float:
    if not NUMBER.fullmatch(cell):
        raise BadInput(f"{row.where} has the corner {cell!r}. Write it as 1234 or 1234.5.")
    return float(cell.replace(",", "."))
