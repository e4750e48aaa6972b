"""PNG at every depth, through libpng. Pillow would cut 16-bit colour to 8 bits."""

import math
import struct

import imagecodecs

from sarstream.formats import nodata
from sarstream.formats.orientation import exif_orientation, upright
from sarstream.formats.raster import Raster, check_size

BANDS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}  # For each of PNG's colour types.


def read(data: bytes, radar: bool) -> Raster:
    rows, columns, bands, bits = _header(data)
    check_size(rows, columns, radar, bands * (2 if bits == 16 else 1))
    values = upright(imagecodecs.png_decode(data), exif_orientation(data, b"eXIf", len(data)))
    if values.ndim == 3 and values.shape[2] == 2:
        return Raster(values[..., 0], missing=nodata.transparent(values[..., 1:]))
    return Raster(values)


def count_pixels(data: bytes) -> int:
    return math.prod(_header(data)[:3])


def _header(data: bytes) -> tuple[int, int, int, int]:
    """Return the rows, the columns, the bands and the bits of each."""
    columns, rows, bits, colours = struct.unpack_from(">IIBB", data, 16)
    return rows, columns, BANDS.get(colours, 1), bits
