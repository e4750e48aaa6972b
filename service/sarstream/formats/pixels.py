"""Turn the numbers that a file stores into the pixels that the features take."""

from dataclasses import replace

import numpy as np

from sarstream.formats import nodata
from sarstream.formats import scale as scales
from sarstream.formats.raster import MAX_SIDE, Array, Raster
from sarstream.records import Scale

SAFE_PEAK = 2.0**30  # Squares and sums of amplitudes up to this, or its inverse, fit in float32.
SAFE_DECIBELS = 180


def thinned(raster: Raster) -> Raster:
    """Thin out a very large photograph, before it is converted to a wider type."""
    if (step := -(-max(raster.values.shape) // (2 * MAX_SIDE))) == 1:
        return raster
    missing = None if raster.missing is None else raster.missing[::step, ::step]
    return replace(raster, values=raster.values[::step, ::step], missing=missing)


def to_pixels(raster: Raster, scale: Scale | None, *, radar: bool, checked: bool) -> Array:
    """Return amplitudes with no gaps. If `checked`, refuse pixels that contradict the scale."""
    values, missing = raster.values, raster.missing
    if values.dtype.kind == "b":
        values = (values != 0) * np.uint8(255)
    if scale == "amplitude" and missing is None and values.dtype.type is np.uint8:
        return _shrink(values)
    with np.errstate(all="ignore"):
        if values.dtype.kind == "c":
            size = np.abs(values)
            values = size if size.max() < np.inf else np.abs(values.astype(np.complex128) / 2)
        if values.ndim == 2 or not radar:
            if missing is not None and missing.shape[2] > 1:
                missing = missing.max(axis=2, keepdims=True)
            return _shrink(_amplitudes([(values, missing)], scale, radar, checked)[0])
        # Each polarisation has its own level and its own gaps.
        marks = None if missing is None else np.broadcast_to(missing, values.shape)
        planes = [
            (values[..., k], None if marks is None else marks[..., k : k + 1])
            for k in range(values.shape[2])
        ]
        return np.dstack(_amplitudes(planes, scale, radar, checked))


def _amplitudes(
    planes: list[tuple[Array, Array | None]], scale: Scale | None, radar: bool, checked: bool
) -> list[Array]:
    """Return float32 amplitudes. Levels that could overflow are lost, but never their ratios."""
    filled = [_filled(values, marked, scale, radar, checked) for values, marked in planes]
    peak = max(high if scale == "db" else max(high, -low) for _, low, high in filled)
    limit = SAFE_PEAK**2 if scale == "intensity" else SAFE_PEAK
    amplitudes = []
    for values, low, _ in filled:
        if scale == "db" and SAFE_DECIBELS < abs(peak) < np.inf:
            values = values - peak
        elif scale != "db" and peak > 0 and not 1 / limit < peak < limit:
            values, low = values / np.float64(peak), low / peak
        amplitude = scales.to_amplitude(values, low, scale, radar)
        amplitudes.append(amplitude.astype(np.float32, copy=False))
    return amplitudes


def _filled(
    values: Array, marked: Array | None, scale: Scale | None, radar: bool, checked: bool
) -> tuple[Array, float, float]:
    """Return floats with no gaps, and their extremes."""
    wide = values.dtype.kind == "f" and values.itemsize > 4
    values = np.ascontiguousarray(values, np.float64 if wide else np.float32)
    if not values.flags.aligned:
        values = values.copy()
    low, high = float(values.min()), float(values.max())
    if (missing := nodata.find(values, low, high, scale, marked)) is not None:
        if checked:
            nodata.check_enough_is_left(missing, radar)
        values = nodata.fill(values, missing, scale, radar)
        low, high = float(values.min()), float(values.max())
    if checked:
        scales.check(values, low, high, scale, radar)
    return values, low, high


def _shrink(pixels: Array) -> Array:
    """Halve a large photograph by averaging, so that no chip held in memory is large."""
    rows, columns = pixels.shape[:2]
    if rows <= MAX_SIDE and columns <= MAX_SIDE:
        return np.ascontiguousarray(pixels)
    pairs = np.add(pixels[: rows - 1 : 2], pixels[1::2], dtype=np.float32)
    means = (pairs[:, : columns - 1 : 2] + pairs[:, 1::2]) / 4
    return np.ascontiguousarray(means.round() if pixels.dtype == np.uint8 else means, pixels.dtype)
