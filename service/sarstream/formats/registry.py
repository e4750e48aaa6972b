"""The file formats. To add one, write a module like png.py, and list it below."""

import functools
import importlib
import logging
import re
from typing import NamedTuple, Protocol, cast

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats.raster import Raster


class Reader(Protocol):
    """A format's module."""

    def read(self, data: bytes, radar: bool) -> Raster:
        """Return the file's numbers, after `check_size` has passed its header."""

    def count_pixels(self, data: bytes) -> int:
        """Return rows × columns × bands, from the header alone."""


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
for _library in ("imagecodecs", "jbpy", "rasterio", "tifffile"):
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
    read = _reader(found.module).read
    try:
        return read(data, radar)
    except SarstreamError:
        raise
    except Exception as error:  # The libraries raise every kind of error on damaged bytes.
        raise BadInput(
            f"The {found.name} file is damaged or truncated ({ascii(str(error))[1:-1][:120]}). "
            "Copy or save it again."
        ) from error


def count_file_pixels(data: bytes) -> int:
    found = identify(data)
    try:
        return max(int(_reader(found.module).count_pixels(data)), 0) if found else 0
    except Exception:  # Reading the file will name the cause.
        return 0


@functools.cache
def _reader(module: str) -> Reader:
    """Import a reader on first use, so that commands start without every format's library."""
    return cast(Reader, importlib.import_module(f"{__package__}.{module}"))
