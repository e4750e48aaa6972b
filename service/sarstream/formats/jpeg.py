"""JPEG, through simplejpeg, which refuses a damaged scan where other decoders fill it in.

imagecodecs reads what simplejpeg cannot: 12-bit and lossless files, and those with harmless
errors in their headers.
"""

import math
import struct

import simplejpeg

from sarstream.formats.orientation import exif_orientation, upright
from sarstream.formats.raster import Array, Raster, check_size

FRAMES = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB}
FRAME = struct.Struct(">xBxxBHHB")  # Its kind, bits, rows, columns and bands.
LOSSLESS = 0xC3
MAX_SEGMENTS = 4096
# Departures from the standard that cameras and phones make, and that leave the pixels whole.
HARMLESS = ("Invalid SOS parameters", "unknown JFIF revision", "extraneous bytes before marker")


def read(data: bytes, radar: bool) -> Raster:
    start = _frame(data)
    kind, bits, rows, columns, bands = FRAME.unpack_from(data, start)
    check_size(rows, columns, radar, bands * (1 if bits <= 8 else 2))
    if bits != 8 or kind == LOSSLESS:
        values = _decode_leniently(data)
    else:
        try:
            grey = bands == 1 or (radar and bands == 3)
            values = simplejpeg.decode_jpeg(data, "GRAY" if grey else "RGB")
            values = values[..., 0] if grey else values
        except ValueError as error:
            if not _is_harmless(str(error)):
                raise
            values = _decode_leniently(data)
    return Raster(upright(values, exif_orientation(data, b"Exif\0\0", start)))


def count_pixels(data: bytes) -> int:
    return int(math.prod(FRAME.unpack_from(data, _frame(data))[2:]))


def _frame(data: bytes) -> int:
    """Return where the frame header is, which states the size and the depth."""
    at = 2
    for _ in range(MAX_SEGMENTS):
        at = data.find(b"\xff", at)
        if not 0 <= at <= len(data) - 10:
            break
        if data[at + 1] in FRAMES:
            return at
        # Markers without a length are skipped, as the decoder skips them.
        bare = data[at + 1] in (0x00, 0x01, 0xFF) or 0xD0 <= data[at + 1] <= 0xD9
        at += 1 if bare else 2 + (data[at + 2] << 8 | data[at + 3])
    raise ValueError("it has no frame header")


def _is_harmless(warning: str) -> bool:
    """Extra bytes are only padding, unless they follow the scan. Those may be unread pixels."""
    after_scan = "marker 0xd9" in warning or any(f"marker 0xd{k}" in warning for k in range(8))
    return not after_scan and any(known in warning for known in HARMLESS)


def _decode_leniently(data: bytes) -> Array:
    import imagecodecs

    # This decoder would fill in the rest of a truncated file without an error.
    if data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
        raise ValueError("it has no end marker")
    values = imagecodecs.jpeg8_decode(data)
    if values.shape[2:] == (4,):  # CMYK, which JPEG stores inverted.
        values = (values[..., :3] * (values[..., 3:] / 255)).round().astype(values.dtype)
    return values
