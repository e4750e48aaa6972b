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
from sarstream.formats.raster import MIN_SIDE, Array, Raster, check_length, check_shape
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
    order = "<" if data[126:128] == b"IM" else ">"
    variables = dict(_variables(data, order))
    image = variables[_image_name(variables)]
    check_shape(image.shape, 8 * image.parts, radar)
    steps = [
        _values(variables[name], order).item()
        for name in SPACING
        if name in variables and variables[name].shape == (1, 1)
    ]
    return Raster(_values(image, order), spacing=parse_spacing(*steps) if len(steps) == 2 else None)


def _image_name(variables: dict[str, Variable]) -> str:
    if IMAGE in variables:
        return IMAGE
    images = [name for name, found in variables.items() if min(found.shape[:2]) >= MIN_SIDE]
    if len(images) != 1:
        held = f"{len(images)} images ({ascii(images[:5])[1:-1]})" if images else "no numeric image"
        raise BadInput(
            f"The MATLAB file holds {held}. Save one 2-D array, outside any struct or cell, "
            f"or name the chip {IMAGE}."
        )
    return images[0]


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
