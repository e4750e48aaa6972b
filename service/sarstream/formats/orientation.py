"""The orientation tag of EXIF and TIFF, by which cameras store a picture on its side."""

import struct

from sarstream.formats.raster import Array

ORIENTATION = 274


def exif_orientation(data: bytes, marker: bytes, within: int) -> int:
    """Return the tag from the EXIF block that follows `marker`. Viewers pass over a damaged one."""
    start = data.find(marker, 0, within)
    if start < 0:
        return 1
    exif = data[start + len(marker) : start + 65_536]
    order = "<" if exif.startswith(b"II") else ">"
    try:
        (table,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, table)
        tags = struct.iter_unpack(f"{order}H6xH2x", exif[table + 2 : table + 2 + 12 * count])
        return int(dict(tags).get(ORIENTATION, 1))
    except struct.error:
        return 1


def upright(values: Array, orientation: object) -> Array:
    """Turn an image as its orientation, 1 to 8, tells a viewer to."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
