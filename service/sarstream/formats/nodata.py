"""Pixels that hold no measurement: finding them, and filling them in."""

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.raster import Array
from sarstream.records import Scale

FLOAT32_MAX = float(np.finfo(np.float32).max)
FLOAT64_MAX = float(np.finfo(np.float64).max)
NETCDF_FILL = 9.969209968386869e36

# The values that GIS and science tools write for no-data.
SENTINELS = (
    *(-999, -9999, -99999, -999999, -32767, -32768, -(2**31), -3.4e38, -FLOAT32_MAX, -FLOAT64_MAX),
    *(9999, 32767, 65535, 2**32, 1e20, NETCDF_FILL, 3.4e38, FLOAT32_MAX, FLOAT64_MAX),
)
CORNER = 3


def transparent(alpha: Array) -> Array | None:
    """Return where alpha is zero. A channel that is all zeros is only padding, so it is ignored."""
    clear: Array = alpha == 0
    return clear if clear.any() and not clear.all() else None


def either(one: Array | None, other: Array | None) -> Array | None:
    return other if one is None else one if other is None else one | other


def find(
    values: Array, low: float, high: float, scale: Scale | None, marked: Array | None
) -> Array | None:
    """Return the H×W mask of no-data, if any, given the extremes and an H×W×1 mask of marks."""
    if marked is None and low >= 0 and high < 9999 and scale != "db":
        return None
    # In decibels, minus infinity is a real measurement: the logarithm of zero.
    missing: Array = ~(values < np.inf) if scale == "db" else ~np.isfinite(values)
    if marked is not None:
        missing |= marked[..., 0] if values.ndim == 2 else marked
    known = np.isfinite(values) & ~missing
    if known.any():
        if not np.isfinite(high - low) or marked is not None:
            low, high = float(values[known].min()), float(values[known].max())
        for value in {low, high, 0.0}:
            if _is_filler(values, known, value, scale):
                missing |= values == value
    if missing.ndim == 3:
        missing = np.asarray(missing.any(axis=2))
    return missing if missing.any() else None


def _is_filler(values: Array, known: Array, value: float, scale: Scale | None) -> bool:
    """Whether a value is one that tools write for no-data, and cannot be a measurement here."""
    if value in (0, -1):
        if (value == 0) != (scale == "db") or not _fills_a_corner(values, value):
            return False
        rest = values[known & (values != value)]
        return rest.size > 0 and bool(np.median(rest) < 0 if value == 0 else rest.min() >= 0)
    if not any(abs(value - sentinel) <= 1e-6 * abs(sentinel) for sentinel in SENTINELS):
        return False
    rest = values[known & (values != value)]
    if value < 0:
        return rest.size == 0 or bool(rest.min() > value / 2)
    # 65535 may also be the real peak of a chip that was scaled to 16 bits, so more is needed.
    far = 1e6 * float(rest.max(initial=0)) < value and value >= 1e20
    return rest.size > 0 and (far or _fills_a_corner(values, value))


def _fills_a_corner(values: Array, value: float) -> bool:
    ends = slice(CORNER), slice(-CORNER, None)
    edges = values[0], values[-1], values[:, 0], values[:, -1]
    parts = *edges, *(values[rows, columns] for rows in ends for columns in ends)
    return any((part == value).all() for part in parts)


def check_enough_is_left(missing: Array, radar: bool) -> None:
    rows, columns = missing.shape
    middle = missing[rows // 3 : -(rows // 3), columns // 3 : -(columns // 3)]
    if missing.mean() > 0.75 or (radar and middle.mean() > 0.25):
        raise BadInput(
            f"No-data pixels (NaN, infinite, transparent or a fill value) cover "
            f"{missing.mean():.0%} of the image and {middle.mean():.0%} of its middle. "
            "Cut the chip where the object was imaged."
        )


def fill(values: Array, missing: Array, scale: Scale | None, radar: bool) -> Array:
    """Replace no-data by zero for radar, or else by the median."""
    filled = values.copy()
    if radar or missing.all():
        filled[missing] = -np.inf if scale == "db" else 0
    else:
        filled[missing] = np.quantile(values[~missing], 0.5, axis=0, method="lower")
    return filled
