"""From a file's bytes to a chip. A new format is one module with `read`, and one line below."""

import functools
import importlib
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats.npy import split, to_npy
from sarstream.formats.pixels import to_pixels
from sarstream.formats.raster import MAX_PIXELS, MAX_SIDE, MIN_SIDE, Array, Raster, Scale

__all__ = [
    "FORMATS",
    "MAX_PIXELS",
    "MAX_SIDE",
    "MIN_SIDE",
    "Array",
    "Chip",
    "Scale",
    "decode",
    "extension",
    "identify",
    "preview",
    "split",
    "to_npy",
]


class Format(NamedTuple):
    name: str
    module: str
    signature: re.Pattern[bytes]
    extensions: tuple[str, ...]


FORMATS = (
    Format("JPEG", "jpeg", re.compile(rb"\xff\xd8\xff"), (".jpg", ".jpeg")),
    Format(".npy", "npy", re.compile(rb"\x93NUMPY"), (".npy",)),
    Format("PNG", "png", re.compile(rb"\x89PNG"), (".png",)),
    Format("Phoenix", "phoenix", re.compile(rb"\s{0,2}\[PhoenixHeader"), (".phoenix",)),
    Format("TIFF", "tiff", re.compile(rb"II[*+]\0|MM\0[*+]"), (".tif", ".tiff")),
    Format("BMP", "bmp", re.compile(rb"BM.{13}\0\0\0", re.DOTALL), (".bmp",)),
    Format("MATLAB", "matlab", re.compile(rb"MATLAB \d\.\d MAT-file"), (".mat",)),
    Format("SICD", "sicd", re.compile(rb"(NITF|NSIF)0\d"), (".nitf", ".ntf", ".sicd")),
)

# A file's faults go to its sender. These libraries would also log them, with the file's own text.
for _library in ("imagecodecs", "jbpy", "tifffile"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


@dataclass(frozen=True, slots=True)
class Chip:
    """One image, as the features take it.

    `pixels` is uint8 or float32, finite, nonnegative, C-contiguous and possibly read-only. It is
    H×W amplitude for radar, and otherwise H×W, or H×W×3 where there is colour. `spacing` is in
    metres between rows and between columns.
    """

    pixels: Array
    label: str | None = None
    spacing: tuple[float, float] | None = None


def identify(data: bytes) -> Format | None:
    """Return the format that a file's first 32 bytes announce."""
    for known in FORMATS:
        if known.signature.match(data):
            return known
    return None


def extension(data: bytes) -> str:
    """Return the ending, with its dot, that a file of these bytes should have."""
    found = identify(data)
    return found.extensions[0] if found else ".bin"


def decode(data: bytes, scale: Scale | None = None, *, radar: bool = True) -> Chip:
    """Read one chip. Raises only BadInput and TooLarge, whose messages leave out the file."""
    found = identify(data)
    if found is None:
        cause = "is not in a known format" if data else "is empty"
        names = ", ".join(known.name for known in FORMATS)
        raise BadInput(f"The file {cause}. Send one of: {names}.")
    read = _reader(found.module)
    try:
        raster = read(data, radar)
    except SarstreamError:
        raise
    except Exception as error:  # The libraries raise every kind of error on damaged bytes.
        raise BadInput(
            f"The {found.name} file is damaged or truncated ({ascii(str(error))[1:-1][:120]}). "
            "Copy or save it again."
        ) from error
    return Chip(to_pixels(raster, scale, radar), raster.label, raster.spacing)


def preview(pixels: Array, *, radar: bool) -> bytes:
    """Return a PNG for people to look at."""
    from sarstream.formats.png import write_preview

    return write_preview(pixels, radar)


@functools.cache
def _reader(module: str) -> Callable[[bytes, bool], Raster]:
    """Import a reader on first use, so that commands start without every format's library."""
    read: Callable[[bytes, bool], Raster] = importlib.import_module(f"{__name__}.{module}").read
    return read
