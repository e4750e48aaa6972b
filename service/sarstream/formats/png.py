"""PNG at every depth, through libpng. Pillow would cut 16-bit colour to 8 bits."""

import struct

import imagecodecs
import numpy as np

from sarstream.formats import nodata
from sarstream.formats.orientation import exif_orientation, upright
from sarstream.formats.raster import Array, Raster, check_size

BANDS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}  # by colour type


def read(data: bytes, radar: bool) -> Raster:
    columns, rows, bits, colours = struct.unpack_from(">IIBB", data, 16)
    check_size(rows, columns, radar, BANDS.get(colours, 1) * (2 if bits == 16 else 1))
    values = upright(imagecodecs.png_decode(data), exif_orientation(data, b"eXIf", len(data)))
    if values.ndim == 3 and values.shape[2] == 2:
        return Raster(values[..., 0], missing=nodata.transparent(values[..., 1]))
    return Raster(values)


def write_preview(pixels: Array, radar: bool) -> bytes:
    """Stretch the pixels to 8 bits. For radar, a square root brings out clutter and shadow."""
    if radar or pixels.dtype != np.uint8:
        shown = np.sqrt(np.maximum(pixels, 0), dtype=np.float32) if radar else pixels
        low, high = shown.min(), np.quantile(shown, 0.999)
        span = (high if high > low else shown.max()) - low
        pixels = (np.clip((shown - low) / (span or 1), 0, 1) * 255).round().astype(np.uint8)
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
