"""MATLAB's level 5 MAT-file, which `save` writes unless it is given -v7.3.

The few numeric elements needed are read here, because scipy.io.loadmat allocates whatever a file
claims, and can crash the process on a damaged one.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import imagecodecs
import numpy as np

from sarstream.errors import BadInput, TooLarge
from sarstream.formats import shapes
from sarstream.formats.raster import MAX_BANDS, MIN_SIDE, Array, Raster, check_length, check_size
from sarstream.formats.spacing import parse_spacing

MATRIX, COMPRESSED = 14, 15
NUMERIC_CLASSES = range(6, 16)
COMPLEX_FLAG = 0x800
TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
HEAD_BYTES = 512  # Enough for a variable's flags, shape and name.
MAX_VARIABLES = 1000

# The names of the variables in the SAMPLE data set's files.
IMAGE = "complex_img"
SPACING = "range_pixel_spacing", "xrange_pixel_spacing"


class Variable(NamedTuple):
    shape: tuple[int, ...]
    parts: int  # 2 for a complex variable, and otherwise 1.
    packed: bool
    body: memoryview


def read(data: bytes, radar: bool) -> Raster:
    if data.startswith(b"MATLAB 7.3"):
        raise BadInput("The file is in MATLAB's HDF5 format, v7.3. Save it with save(..., '-v7').")
    check_length(data, 128)
    order = _byte_order(data)
    variables = dict(_variables(data, order))
    images = _images(variables)
    shape = next(iter(images.values())).shape
    rows, columns, *bands = _bands_last(shape)
    parts = sum(image.parts for image in images.values())
    check_size(rows, columns, radar, 8 * parts * math.prod(bands))
    steps = [
        _values(variables[name], order).item()
        for name in SPACING
        if name in variables and variables[name].shape == (1, 1)
    ]
    spacing = parse_spacing(*steps) if len(steps) == 2 else None
    values = [_values(image, order) for image in images.values()]
    if len(values) == 1:
        return Raster(values[0], is_array=True, spacing=spacing)
    return Raster(np.dstack(values), is_colour=False, names=tuple(images), spacing=spacing)


def count_pixels(data: bytes) -> int:
    images = _images(dict(_variables(data, _byte_order(data))))
    return sum(math.prod(image.shape) for image in images.values())


def _byte_order(data: bytes) -> str:
    return "<" if data[126:128] == b"IM" else ">"


def _bands_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return a shape in the order that its size is checked in, before the axes are known."""
    if len(shape) not in (2, 3) or (len(shape) == 3 and min(shape[::2]) > MAX_BANDS):
        raise shapes.not_one_image(shape, ())
    return (*shape[1:], shape[0]) if len(shape) == 3 and shape[0] < shape[2] else shape


def _images(variables: dict[str, Variable]) -> dict[str, Variable]:
    """Return the one image, or several of one size, which are bands with the variables' names."""
    if IMAGE in variables:
        return {IMAGE: variables[IMAGE]}
    images = {name: v for name, v in variables.items() if min(v.shape[:2]) >= MIN_SIDE} or {
        name: v
        for name, v in variables.items()
        if len(v.shape) == 3 and min(v.shape[1:]) >= MIN_SIDE
    }
    kinds = {(image.shape, image.parts) for image in images.values()}
    are_bands = len(kinds) == 1 and len(min(kinds)[0]) == 2 and len(images) <= MAX_BANDS
    if len(images) != 1 and not are_bands:
        names = ascii(list(images)[:5])[1:-1]
        held = f"{len(images)} images ({names})" if images else "no numeric image"
        raise BadInput(
            f"The MATLAB file holds {held}. Save one array, outside any struct or cell, "
            f"or name the chip {IMAGE}."
        )
    return images


def _variables(data: bytes, order: str) -> Iterator[tuple[str, Variable]]:
    """Yield the numeric variables, unpacking only their headers."""
    at = 128
    for _ in range(MAX_VARIABLES):
        if at + 8 > len(data):
            return
        kind, size = struct.unpack_from(f"{order}II", data, at)
        check_length(data, at + 8 + size)
        if kind not in (MATRIX, COMPRESSED):
            raise ValueError("a variable is of no known kind")
        packed = kind == COMPRESSED
        body = memoryview(data)[at + 8 * packed : at + 8 + size]
        at += 8 + size
        head = zlib.decompressobj().decompress(body[:4096], HEAD_BYTES) if packed else body
        elements = _elements(head, order)
        flags = int(np.frombuffer(next(elements)[1], f"{order}u4")[0])
        if flags & 0xFF in NUMERIC_CLASSES:
            shape = tuple(np.frombuffer(next(elements)[1][:128], f"{order}u4").tolist())
            if name := bytes(next(elements)[1][:64]).decode("latin-1"):
                yield name, Variable(shape, 2 if flags & COMPLEX_FLAG else 1, packed, body)
    raise TooLarge(f"The MATLAB file has over {MAX_VARIABLES} variables. Save the chip alone.")


def _values(variable: Variable, order: str) -> Array:
    matrix: bytes | memoryview = variable.body
    if variable.packed:
        most = HEAD_BYTES + 8 * variable.parts * math.prod(variable.shape)
        # Decoding fails if the data is longer than its shape allows.
        matrix = memoryview(imagecodecs.deflate_decode(bytes(matrix), out=most))
    numbers = [element for _, element in zip(range(5), _elements(matrix, order), strict=False)][3:]
    parts = [
        np.frombuffer(content, order + TYPES[kind]).reshape(variable.shape, order="F")
        for kind, content in numbers[: variable.parts]
    ]
    with np.errstate(all="ignore"):
        return parts[0] if variable.parts == 1 else parts[0] + 1j * parts[1]


def _elements(matrix: bytes | memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield a matrix's flags, shape, name, real part and imaginary part, each with its type."""
    view, at = memoryview(matrix), 8
    while at + 8 <= len(view):
        kind, size = struct.unpack_from(f"{order}II", view, at)
        if small := kind >> 16:  # Up to four bytes are kept inside the tag.
            yield kind & 0xFFFF, view[at + 4 : at + 4 + min(small, 4)]
            at += 8
        else:
            yield kind, view[at + 8 : at + 8 + size]
            at += 8 + size + -size % 8
