"""PNG at every depth, through libpng. Pillow would cut 16-bit colour to 8 bits."""

import struct

import imagecodecs

from sarstream.formats import nodata
from sarstream.formats.orientation import exif_orientation, upright
from sarstream.formats.raster import Raster, check_size

BANDS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}  # For each of PNG's colour types.


def read(data: bytes, radar: bool) -> Raster:
    columns, rows, bits, colours = struct.unpack_from(">IIBB", data, 16)
    check_size(rows, columns, radar, BANDS.get(colours, 1) * (2 if bits == 16 else 1))
    values = upright(imagecodecs.png_decode(data), exif_orientation(data, b"eXIf", len(data)))
    if values.ndim == 3 and values.shape[2] == 2:
        return Raster(values[..., 0], missing=nodata.transparent(values[..., 1]))
    return Raster(values)
