"""Which axes of an array are its chips, rows, columns and bands. No array format states that."""

import math
from collections.abc import Sequence

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.raster import MAX_BANDS, Array

Shape = tuple[int, ...]
FEW = 4  # An axis this short holds channels, since it is hardly the side of an image.


def is_stack(shape: Shape, bands: Sequence[str], band: str | None) -> bool:
    """Tell whether the first axis counts chips. Refuse a shape with no reading, or with two."""
    if len(shape) == 3 and (len(bands) > 1 or shape[2] <= FEW):
        return False
    if len(shape) == 3 and band is not None and min(shape[0], shape[2]) <= MAX_BANDS:
        if band == "1" and FEW < shape[0] <= MAX_BANDS:
            raise _refusal(shape, "may be a stack of chips, or one chip's bands", bands)
        return False
    if len(shape) == 3:
        first, last = _aspect(*shape[:2]), _aspect(*shape[1:])
        if shape[0] > FEW and first < last and (first == 1 or last > 2):
            raise _refusal(shape, "may have its chips or bands on the last axis", bands)
    return len(shape) in (3, 4)


def bands_last(values: Array, bands: Sequence[str], *, stack: bool) -> Array:
    """Return a view of one chip, or of a stack, that has the bands on its last axis."""
    shape = values.shape[stack:]
    if len(shape) == 2:
        return values
    if len(shape) != 3:
        raise not_one_image(values.shape, bands)
    counts = (len(bands), 2 * len(bands)) if len(bands) > 1 else range(1, MAX_BANDS + 1)
    first, last = shape[0] in counts, shape[2] in counts
    if last and (not first or shape[2] <= FEW):
        return values
    if first and (not last or shape[0] <= FEW):
        return np.moveaxis(values, -3, -1)
    if first:
        raise _refusal(values.shape, "may have its bands first or last", bands)
    raise not_one_image(values.shape, bands)


def check_not_flattened(shape: Shape, bands: Sequence[str]) -> None:
    """Refuse a table that holds one chip in each row, as scikit-learn keeps images."""
    if len(shape) == 2 and max(shape) > 4 * min(shape) > 0:
        length = max(shape)
        if _aspect(*shape) > 20 or (length >= 400 and math.isqrt(length) ** 2 == length):
            raise _refusal(shape, "is a strip, or a table of flattened chips", bands)


def not_one_image(shape: Shape, bands: Sequence[str]) -> BadInput:
    return _refusal(shape, f"is not one image{' with these bands' if bands else ''}", bands)


def _aspect(one: int, other: int) -> float:
    return max(one, other) / max(min(one, other), 1)


def _refusal(shape: Shape, cause: str, bands: Sequence[str]) -> BadInput:
    if (count := len(bands)) > 1:
        fix = (
            f"For the bands {', '.join(bands)}, save one chip as H×W×{count} or {count}×H×W, "
            f"and a stack in a .npy file as N×H×W×{count} or N×{count}×H×W."
        )
    else:
        fix = (
            "Save one chip as H×W or H×W×C, and a stack in a .npy file as N×H×W, N×H×W×C or "
            "N×C×H×W. With C = 1, the shape has only one reading."
        )
    return BadInput(f"The array's shape is {shape}, which {cause}. {fix}")
