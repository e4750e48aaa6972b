"""MSTAR's folder layout, and the splits that published papers use.

A chip's path states what it shows: `.../17_DEG/COL2/SCENE1/2S1/` or `.../17_DEG/T72/SN_132/`.
Splits select by vehicle, depression and scene, so a fuller download gives the same chips.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sarstream.errors import BadInput


class SeveralRenderings(BadInput):
    """A folder that holds the same chips more than once, as JPEG and as raw files for example."""


class VehicleView(NamedTuple):
    """One vehicle, seen from one depression angle in one scene."""

    label: str
    serial: str
    depression: int
    scene: int = 1

    def __str__(self) -> str:
        return f"{self.label} {self.serial}".strip() + f" at {self.depression}°"


def _views(vehicles: str, *depressions: int) -> tuple[VehicleView, ...]:
    named = [vehicle.partition("/") for vehicle in vehicles.split()]
    return tuple(
        VehicleView(label, serial, angle) for label, _, serial in named for angle in depressions
    )


_KNOWN = "BMP2/9563 BTR70/C71 T72/132 BTR_60 BRDM_2 T62 ZSU_23_4"
_TEN = f"{_KNOWN} 2S1 D7 ZIL131"
_VARIANTS = "BMP2/9566 BMP2/C21 T72/812"
_EOC1 = "2S1 BRDM_2 ZSU_23_4 T72/A64"

SPLITS: dict[str, tuple[VehicleView, ...]] = {
    "train": _views(_TEN, 17),
    "validation": _views(_VARIANTS, 17),
    "standard": _views(_TEN, 15),
    "variants": _views(f"{_TEN} {_VARIANTS} T72/S7", 15),
    "eoc1-train": _views(_EOC1, 17),
    "eoc1": _views(_EOC1, 30),
    "eoc2-train": _views("BMP2/9563 BRDM_2 BTR70/C71 T72/132", 17),
    "eoc2": _views("T72/S7 T72/A32 T72/A62 T72/A63 T72/A64", 15, 17),
    "unknown-train": _views(_KNOWN, 17),
    "slicy": _views("SLICY", 15),
}

_SERIALS = {view.label: view.serial for view in SPLITS["train"] + SPLITS["slicy"]}
_PLACE = re.compile(r"/(\d\d)_DEG/(?:COL\d/)?(?:SCENE(\d)/)?(?:(\w+)/)?(?:SN_(\w+)/)?$")
_PHOENIX = re.compile(r"[^.]+\.\d{3}")
_PICTURE = re.compile(r"[^.].*\.(jpe?g|png|tiff?|bmp|npy|mat)", re.IGNORECASE)


def training_split(test_split: str | None) -> str:
    """Return the split that is learned for a test on `test_split`."""
    return own if (own := f"{test_split}-train") in SPLITS else "train"


def identify(folder: Path) -> VehicleView | None:
    """Return what a folder's chips show, if it is one of MSTAR's chip folders."""
    path = os.path.abspath(folder).replace(os.sep, "/").upper() + "/"  # noqa: PTH100
    place = _PLACE.search(path)
    if place is None:
        return None
    depression, scene, name, serial = place.groups()
    name = name or path[: place.start()].rpartition("/")[2]  # SLICY/15_DEG
    if re.fullmatch(r"A\d\d", name):
        name, serial = "T72", name
    if name not in _SERIALS:
        return None
    return VehicleView(name, serial or _SERIALS[name], int(depression), int(scene or 1))


def chip_name(path: Path) -> str:
    """Return the part of a file's name that every rendering keeps. It repeats across vehicles."""
    return path.name.partition(".")[0].upper()


def is_layout(root: Path) -> bool:
    """Say whether `root` holds MSTAR's depression folders, which mix training and test chips."""
    return any(
        "_DEG" in folder.relative_to(root).as_posix().upper() for folder, _, _ in _folders(root)
    )


def select(root: Path, split: str) -> list[tuple[Path, str]]:
    """Return a split's chips and their labels, by vehicle and then in the order they were taken.

    A folder may hold only some of the split's vehicles. `absent` lists the others.
    """
    found = _gather(root, split)
    chips = [
        (path, view.label) for view, paths in found.items() for _, path in sorted(paths.items())
    ]
    if not chips:
        raise BadInput(
            f"{root} holds no chips of MSTAR's {split!r} split "
            f"({', '.join(map(str, found))}). Name the folder that holds MSTAR's CDs."
        )
    return chips


def absent(root: Path, split: str) -> list[VehicleView]:
    """Return the parts of a split that `root` lacks."""
    return [view for view, paths in _gather(root, split).items() if not paths]


def renderings(root: Path) -> list[Path]:
    """Return the folders that each hold one rendering: `root` itself, or else some below it."""
    try:
        for split in ("train", "standard"):
            _gather(root, split)
    except SeveralRenderings:
        inner = [folder for folder in sorted(root.iterdir()) if is_layout(folder)]
        if not inner:
            raise
        return [rendering for folder in inner for rendering in renderings(folder)]
    return [root]


def _gather(root: Path, split: str) -> dict[VehicleView, dict[str, Path]]:
    if split not in SPLITS:
        raise BadInput(f"MSTAR has no split {split!r}. Choose one of: {', '.join(SPLITS)}.")
    found: dict[VehicleView, dict[str, Path]] = {view: {} for view in SPLITS[split]}
    for folder, view, names in _folders(root):
        for name in names if view in found else ():
            path = folder / name
            first = found[view].setdefault(chip_name(path), path)
            if first is not path:
                _check_one_rendering(root, first, path)
    return found


def _folders(root: Path) -> Iterator[tuple[Path, VehicleView, list[str]]]:
    """Yield each chip folder, its view and its chips. The CDs keep a preview beside each chip."""
    for parent, folders, files in os.walk(root, followlinks=True):
        folder = Path(parent)
        real = folder.resolve()
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__")) and not real.is_relative_to((real / name).resolve())
        )
        if view := identify(folder):
            chips = [*filter(_PHOENIX.fullmatch, files)] or [*filter(_PICTURE.fullmatch, files)]
            if chips:
                yield folder, view, sorted(chips)


def _check_one_rendering(root: Path, *copies: Path) -> None:
    """Refuse two copies of one chip, unless two of the CDs both carry it, as they do SLICY."""
    shared = Path(os.path.commonpath(copies))
    one, other = (shared / path.relative_to(shared).parts[0] for path in copies)
    if not all(path.name.upper().startswith("MSTAR_PUBLIC") for path in (one, other)):
        raise SeveralRenderings(
            f"{root} holds several renderings of MSTAR, such as {one} and {other}. "
            "Name the folder of one of them."
        )
