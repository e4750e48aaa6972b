"""The file formats. To add one, write a module with `read(data, radar)` and list it below."""

import functools
import importlib
import logging
import re
from collections.abc import Callable
from typing import NamedTuple

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats.raster import Raster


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

# A file's faults are reported to its sender. These libraries would also log them, with text taken
# from the file.
for _library in ("imagecodecs", "jbpy", "tifffile"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def identify(data: bytes) -> Format | None:
    """Return a file's format. Its first 32 bytes are enough."""
    for known in FORMATS:
        if known.signature.match(data):
            return known
    return None


def extension(data: bytes) -> str:
    """Return the file name extension, with its dot, that suits these bytes."""
    found = identify(data)
    return found.extensions[0] if found else ".bin"


def read_raster(data: bytes, radar: bool) -> Raster:
    """Hand a file to its format's reader."""
    found = identify(data)
    if found is None:
        cause = "is not in a known format" if data else "is empty"
        names = ", ".join(known.name for known in FORMATS)
        raise BadInput(f"The file {cause}. Send one of: {names}.")
    read = _reader(found.module)
    try:
        return read(data, radar)
    except SarstreamError:
        raise
    except Exception as error:  # The libraries raise every kind of error on damaged bytes.
        raise BadInput(
            f"The {found.name} file is damaged or truncated ({ascii(str(error))[1:-1][:120]}). "
            "Copy or save it again."
        ) from error


@functools.cache
def _reader(module: str) -> Callable[[bytes, bool], Raster]:
    """Import a reader on first use, so that commands start without every format's library."""
    read: Callable[[bytes, bool], Raster] = importlib.import_module(f"{__package__}.{module}").read
    return read
