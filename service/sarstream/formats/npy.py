"""NumPy's .npy: one chip, or a stack of them. Nothing is ever unpickled."""

import functools
import io
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import ArrayLike

from sarstream.errors import BadInput
from sarstream.formats import arrays
from sarstream.formats.raster import Array, Raster, check_length, check_size

MAGIC = npy_format.MAGIC_PREFIX
MAX_HEADER_BYTES = 4096


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fortran: bool
    start: int
    end: int


def read(data: bytes, radar: bool) -> Raster:
    header = _header(data)
    if len(data) < header.end and len(header.shape) == 2:  # Too large is the better cause.
        check_size(header.shape[0], header.shape[1], radar, header.dtype.itemsize)
    return Raster(_view(data, header), is_array=True)


def count_pixels(data: bytes) -> int:
    return math.prod(_header(data).shape)


def as_array(data: bytes) -> Array:
    """Return a read-only view of the array in a .npy file."""
    return _view(data, _header(data))


def _view(data: bytes, header: Header) -> Array:
    shape, dtype, fortran, start, end = header
    check_length(data, end)
    if data.startswith(MAGIC, end):
        raise BadInput("The .npy file holds several arrays in a row. Save them as one stack.")
    return np.ndarray(shape, dtype, data, start, None, "F" if fortran else "C")


def to_npy(pixels: ArrayLike) -> bytes:
    """Return what `numpy.save` writes for the pixels in C order."""
    array = arrays.from_python(pixels)
    return _header_bytes(array.shape, array.dtype) + array.tobytes()


def _header(data: bytes) -> Header:
    start = 10 if data[6:7] == b"\x01" else 12
    return _parse(data[: min(start + int.from_bytes(data[8:start], "little"), MAX_HEADER_BYTES)])


@functools.lru_cache(maxsize=256)
def _parse(head: bytes) -> Header:
    """Parse a header. Feeds repeat the same one, and parsing is slower than reading the pixels."""
    old = head[6:7] == b"\x01"
    parse = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
    try:
        shape, fortran, dtype = parse(io.BytesIO(head[8:]))
    except Exception as error:  # It evaluates a Python literal, which fails in many ways.
        raise BadInput("The .npy file's header is damaged. Save it again.") from error
    arrays.check_type(dtype)
    if any(side < 0 or isinstance(side, bool) for side in shape):
        raise BadInput("The .npy file's header is damaged. Save it again.")
    return Header(shape, dtype, fortran, len(head), len(head) + math.prod(shape) * dtype.itemsize)


@functools.lru_cache(maxsize=256)
def _header_bytes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bytes:
    file = io.BytesIO()
    fields = {"descr": npy_format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, fields)
    return file.getvalue()
