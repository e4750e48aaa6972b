"""BMP, through Pillow. imagecodecs cannot read run-length encoded files, which are common."""

import io

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from sarstream.formats.raster import Raster, check_size


def read(data: bytes, radar: bool) -> Raster:
    image = BmpImageFile(io.BytesIO(data))
    check_size(image.height, image.width, radar, 1 if image.mode == "L" else 4)
    return Raster(np.asarray(image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGB")))


def count_pixels(data: bytes) -> int:
    image = BmpImageFile(io.BytesIO(data))
    return image.height * image.width * (1 if image.mode == "L" else 3)
