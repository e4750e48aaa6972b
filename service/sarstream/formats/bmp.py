"""BMP, through Pillow, but for plain 8-bit grey, whose rows need only be turned over."""

import io
import struct

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from sarstream.formats.raster import Raster, check_length, check_size

GREYS = np.arange(256, dtype=np.uint8).repeat(3).tobytes()


def read(data: bytes, radar: bool) -> Raster:
    start, header, columns, rows, bits, packing = struct.unpack_from("<10xIIiixxHI", data)
    palette = bytearray(data[54 : min(start, 54 + 1024)])
    del palette[3::4]
    if (header, bits, packing, bytes(palette)) == (40, 8, 0, GREYS):
        check_size(abs(rows), columns, radar)
        shape = abs(rows), columns + -columns % 4
        check_length(data, start + shape[0] * shape[1])
        return Raster(np.ndarray(shape, np.uint8, data, start)[:: -1 if rows > 0 else 1, :columns])
    image = BmpImageFile(io.BytesIO(data))
    check_size(image.height, image.width, radar, 4)
    return Raster(np.asarray(image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGB")))
