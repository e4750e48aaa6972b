"""Cut windows from an image that may be far larger than memory. Pixels are never changed."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from tifffile import TiffFile

from sarstream import formats
from sarstream.errors import BadInput
from sarstream.formats import dimap
from sarstream.limits import MIB

Window = tuple[slice, slice]  # Rows and columns.

DRIVERS = {"tiff": "GTiff", "png": "PNG", "jpeg": "JPEG", "bmp": "BMP"}
CACHE_BYTES = 128 * MIB


class Scene(NamedTuple):
    width: int
    height: int
    cut: Callable[[Window], bytes]  # It returns a file that states what the scene states.


@contextmanager
def open_scene(path: Path) -> Iterator[Scene]:
    with path.open("rb") as file:
        kind = formats.identify(file.read(32))
    if kind is None or kind.module not in ("npy", *DRIVERS):
        raise BadInput("Boxes are cut from TIFF, PNG, JPEG, BMP and .npy files. Save it as one.")
    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            if kind.module == "npy":
                yield _array_scene(path)
                return
            with rasterio.open(path, driver=DRIVERS[kind.module]) as image:
                yield _image_scene(image)
    except (RasterioError, ValueError, SyntaxError) as error:
        cause = str(error.__cause__ or error).rstrip(".")
        raise BadInput(f"It cannot be read ({cause}). Copy or save it again.") from error


def _array_scene(path: Path) -> Scene:
    shape = np.load(path, mmap_mode="r").shape
    if len(shape) not in (2, 3):
        raise BadInput(f"Its shape is {shape}, not H×W or H×W×C. Save one scene in each file.")
    bands_first = len(shape) == 3 and shape[0] < shape[2]

    def cut(window: Window) -> bytes:
        values = np.load(path, mmap_mode="r")  # Mapped anew, so that what was read is released.
        return formats.to_npy((np.moveaxis(values, 0, 2) if bands_first else values)[window])

    height, width = shape[bands_first:][:2]
    return Scene(width, height, cut)


def _image_scene(image: Any) -> Scene:
    orientation, snap = image.tags().get("EXIF_Orientation", 1), []
    if image.driver == "GTiff":
        with TiffFile(image.name) as file:
            tag = file.pages.first.tags.valueof  # GDAL reads neither of these two.
            orientation = tag("Orientation", 1)
            snap = dimap.items(str(tag(dimap.TAG, "")), image.count)
    if image.subdatasets:
        raise BadInput("It holds several pages. Save them as the bands of one image.")
    if int(orientation) > 1:
        raise BadInput(
            "Its orientation tag turns it, and tools differ on whether boxes turn too. "
            "Save it as it was annotated, without the tag."
        )
    return Scene(image.width, image.height, partial(_cut_image, image, snap))


def _cut_image(image: Any, snap: list[dict[str, str]], slices: Window) -> bytes:
    window = rasterio.windows.Window.from_slices(*slices)
    values = image.read(window=window)
    count, height, width = values.shape
    profile = {"count": count, "height": height, "width": width, "dtype": values.dtype}
    if image.crs and not image.transform.is_identity:
        profile |= {"crs": image.crs, "transform": image.window_transform(window)}
    colours = image.colorinterp
    # GDAL would otherwise take any three bytes for colour, and a fourth for alpha.
    photometric = "RGB" if colours[0] == ColorInterp.red and count > 2 else "MINISBLACK"
    with rasterio.MemoryFile() as file:
        with file.open(
            driver="GTiff", nodata=image.nodata, photometric=photometric, **profile
        ) as chip:
            if colours[0] == ColorInterp.palette:
                chip.write_colormap(1, image.colormap(1))
            chip.colorinterp = colours
            chip.descriptions, chip.units = image.descriptions, image.units
            chip.scales, chip.offsets = image.scales, image.offsets
            for band in range(count + 1):  # Band 0 is the image as a whole.
                chip.update_tags(band, **image.tags(band))
            for band, items in enumerate(snap, 1):
                chip.update_tags(band, **{key: text for key, text in items.items() if text})
            chip.write(values)
            if image.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                chip.write_mask(image.read_masks(1, window=window))
        return bytes(file.read())
