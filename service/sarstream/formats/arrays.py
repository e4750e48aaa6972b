"""Arrays of pixels, whether they come from Python, JSON, a tensor or a .npy file."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sarstream.errors import BadInput
from sarstream.formats.raster import Array, Raster, check_shape


def read(values: Array, radar: bool) -> Raster:
    check_type(values.dtype)
    shape = values.shape
    if is_stack(shape) and shape[0] == 1:  # A stack of one image is that image.
        shape = shape[1:]
    check_shape(shape, values.dtype.itemsize, radar)
    values = values.reshape(shape)
    if names := values.dtype.names:
        with np.errstate(all="ignore"):
            values = values[names[0]] + 1j * values[names[1]]
    return Raster(values)


def from_python(pixels: ArrayLike) -> Array:
    """Return a plain array. The masked pixels of a masked array become NaN, which is no-data."""
    if isinstance(pixels, np.ma.MaskedArray) and pixels.mask.any():
        return np.where(pixels.mask, np.nan, pixels.data)
    try:
        return np.asarray(pixels)
    except ValueError:
        raise BadInput("The rows of pixels differ in length. Send a rectangle.") from None


def is_stack(shape: tuple[int, ...]) -> bool:
    """Tell N×H×W and N×H×W×C from one image. A last axis of up to 4 holds channels."""
    return len(shape) in (3, 4) and (shape[-1] > 4) == (len(shape) == 3)


def check_type(dtype: np.dtype[Any]) -> None:
    """Accept numbers, and records of two fields, which hold real and imaginary parts."""
    if dtype.kind in "buifc":
        return
    kinds = [dtype[name].kind for name in dtype.names or ()]
    if len(kinds) != 2 or not set(kinds) <= {"i", "f"}:
        what = "Python objects" if dtype.hasobject else f"values of the type {dtype.str}"
        raise BadInput(f"The array holds {what}, not numbers. Send a numeric array.")
