"""Arrays of pixels, whether they come from Python, JSON, a tensor or a .npy file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sarstream.errors import BadInput
from sarstream.formats import shapes
from sarstream.formats.bands import POLARISATIONS, words
from sarstream.formats.raster import Array, Raster, check_size


def read(values: Array) -> Raster:
    check_type(values.dtype)
    return Raster(values, is_array=True)


def as_image(
    raster: Raster, bands: Sequence[str], band: str | None, *, radar: bool, stored: bool
) -> Raster:
    """Return an array as H×W or H×W×C, if it is one image of a size within the limits."""
    values, names = raster.values, raster.values.dtype.names
    if values.ndim != 2:
        stack = shapes.is_stack(values.shape, bands, band)
        if stack and len(values) != 1:  # A stack of one image is that image.
            raise shapes.not_one_image(values.shape, bands)
        values = shapes.bands_last(values[0] if stack else values, bands, stack=False)
    elif not stored:
        shapes.check_not_flattened(values.shape, bands)
    rows, columns = values.shape[:2]
    count = values.shape[2] if values.ndim == 3 else 1
    check_size(rows, columns, radar, values.itemsize * count)
    if names and values.ndim == 2 and words(" ".join(names)) & POLARISATIONS:
        return Raster(np.dstack([values[name] for name in names]), is_colour=False, names=names)
    if names:
        with np.errstate(all="ignore"):
            values = values[names[0]] + 1j * values[names[1]]
    if values is raster.values and count == 1:
        return raster
    is_colour = count <= 4 and (not radar or values.dtype == np.uint8)
    return replace(raster, values=values, is_colour=is_colour)


def from_python(pixels: ArrayLike) -> Array:
    """Return a plain array. The masked pixels of a masked array become NaN, which is no-data."""
    if isinstance(pixels, np.ma.MaskedArray) and pixels.mask.any():
        return np.where(pixels.mask, np.nan, pixels.data)
    try:
        return np.asarray(pixels)
    except ValueError:
        raise BadInput("The rows of pixels differ in length. Send a rectangle.") from None


def check_type(dtype: np.dtype[Any]) -> None:
    """Accept numbers, and records of two fields, which hold I and Q or two polarisations."""
    if dtype.kind in "buifc":
        return
    kinds = [dtype[name].kind for name in dtype.names or ()]
    if len(kinds) != 2 or not set(kinds) <= {"i", "f"}:
        what = "Python objects" if dtype.hasobject else f"values of the type {dtype.str}"
        raise BadInput(f"The array holds {what}, not numbers. Send a numeric array.")
