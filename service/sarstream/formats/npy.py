"""NumPy's .npy: one chip, or a stack of them. Nothing is ever unpickled."""

import functools
import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import ArrayLike

from sarstream.errors import BadInput
from sarstream.formats.raster import Array, Raster, check_length, check_shape

MAX_HEADER_BYTES = 4096


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fortran: bool
    start: int
    end: int


def read(data: bytes, radar: bool) -> Raster:
    header = _header(data)
    shape = header.shape
    if _is_stack(shape):
        check_length(data, header.end)
        shape = shape[1:] if shape[0] == 1 else shape
    check_shape(shape, header.dtype.itemsize, radar)
    values = _array(data, header, shape)
    if names := values.dtype.names:
        with np.errstate(all="ignore"):
            values = values[names[0]] + 1j * values[names[1]]
    return Raster(values)


def split(data: bytes) -> Sequence[bytes]:
    """Return the chips that a file holds: a stack's slices, each as a .npy file, or the file."""
    if not data.startswith(npy_format.MAGIC_PREFIX):
        return [data]
    try:
        header = _header(data)
        if _is_stack(header.shape) and 0 not in header.shape:
            return _Slices(_array(data, header, header.shape))
    except BadInput:
        pass  # Decoding the file names the cause.
    return [data]


def to_npy(pixels: ArrayLike) -> bytes:
    """Return what `numpy.save` writes for the pixels in C order."""
    array = np.asarray(pixels)
    return _header_bytes(array.shape, array.dtype) + array.tobytes()


class _Slices(Sequence[bytes]):
    """Made on demand, so that a caller can refuse a stack by its length."""

    def __init__(self, stack: Array) -> None:
        self._stack = stack

    def __len__(self) -> int:
        return len(self._stack)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | Sequence[bytes]:
        part = self._stack[index]
        return _Slices(part) if isinstance(index, slice) else to_npy(part)


def _is_stack(shape: tuple[int, ...]) -> bool:
    return len(shape) in (3, 4) and (shape[-1] > 4) == (len(shape) == 3)


def _array(data: bytes, header: Header, shape: tuple[int, ...]) -> Array:
    check_length(data, header.end)
    if data.startswith(npy_format.MAGIC_PREFIX, header.end):
        raise BadInput("The .npy file holds several arrays in a row. Save them as one stack.")
    return np.ndarray(shape, header.dtype, data, header.start, None, "F" if header.fortran else "C")


def _header(data: bytes) -> Header:
    start = 10 if data[6:7] == b"\x01" else 12
    return _parse(data[: min(start + int.from_bytes(data[8:start], "little"), MAX_HEADER_BYTES)])


@functools.lru_cache(maxsize=256)
def _parse(head: bytes) -> Header:
    """Parse a header once: a feed repeats it, and parsing costs more than the pixels do."""
    old = head[6:7] == b"\x01"
    parse = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
    try:
        shape, fortran, dtype = parse(io.BytesIO(head[8:]))
    except Exception as error:  # It evaluates a Python literal, which fails in many ways.
        raise BadInput("The .npy file's header is damaged. Save it again.") from error
    parts = [dtype[name] for name in dtype.names] if dtype.names else []
    if dtype.kind not in "buifc" and not (len(parts) == 2 and {p.kind for p in parts} <= {*"if"}):
        what = "pickled Python objects" if dtype.hasobject else f"values of the type {dtype.str}"
        raise BadInput(f"The .npy file holds {what}, not numbers. Save a numeric array.")
    if any(side < 0 or isinstance(side, bool) for side in shape):
        raise BadInput("The .npy file's header is damaged. Save it again.")
    return Header(shape, dtype, fortran, len(head), len(head) + math.prod(shape) * dtype.itemsize)


@functools.lru_cache(maxsize=256)
def _header_bytes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bytes:
    file = io.BytesIO()
    fields = {"descr": npy_format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, fields)
    return file.getvalue()
