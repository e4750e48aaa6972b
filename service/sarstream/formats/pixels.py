"""Turn the numbers that a file stores into the pixels that the features take."""

import numpy as np

from sarstream.formats import channels, nodata
from sarstream.formats.raster import MAX_SIDE, Array, Raster
from sarstream.formats.scale import to_amplitude
from sarstream.records import Scale

SAFE_PEAK = 2.0**30  # Squares and sums of pixels up to this, or its inverse, fit in float32.


def to_pixels(raster: Raster, scale: Scale | None, radar: bool) -> Array:
    values, missing = raster.values, raster.missing
    scale = raster.scale if raster.scale_is_fixed else scale or raster.scale
    # Thin out a very large photograph first, before it is converted to a wider type.
    if (step := -(-max(values.shape) // (2 * MAX_SIDE))) > 1:
        values, missing = (
            values[::step, ::step],
            None if missing is None else missing[::step, ::step],
        )
    if values.dtype.kind == "b":
        values = (values != 0) * np.uint8(255)
    if values.ndim == 3:
        values, missing = channels.merge(values, missing, radar)
    if values.dtype == np.uint8 and missing is None and scale in (None, "amplitude"):
        return _shrink(values)
    with np.errstate(all="ignore"):
        return _shrink(_amplitudes(values, missing, scale, radar))


def _amplitudes(values: Array, missing: Array | None, scale: Scale | None, radar: bool) -> Array:
    """Return float32 amplitudes with no gaps, at a gain that cannot overflow."""
    if values.dtype.kind == "c":
        size = np.abs(values)
        values = size if size.max() < np.inf else np.abs(values.astype(np.complex128) / 2)
        scale = "amplitude"
    if values.dtype == np.uint8:
        scale = scale or "amplitude"
    wide = values.dtype.kind == "f" and values.itemsize > 4
    values = np.require(values, np.float64 if wide else np.float32, ("C", "A"))
    low, high = float(values.min()), float(values.max())
    missing = nodata.find(values, low, high, scale, missing)
    if missing is not None:
        values = nodata.fill(values, missing, scale, radar)
        low, high = float(values.min()), float(values.max())
    peak = max(high, -low)
    if scale != "db" and peak > 0 and not 1 / SAFE_PEAK < peak < SAFE_PEAK:
        values, low, high = values / np.float64(peak), low / peak, high / peak
    return to_amplitude(values, low, high, scale, radar).astype(np.float32, copy=False)


def _shrink(pixels: Array) -> Array:
    """Halve a large photograph by averaging, so that no chip held in memory is large."""
    rows, columns = pixels.shape[:2]
    if rows <= MAX_SIDE and columns <= MAX_SIDE:
        return np.ascontiguousarray(pixels)
    pairs = np.add(pixels[: rows - 1 : 2], pixels[1::2], dtype=np.float32)
    means = (pairs[:, : columns - 1 : 2] + pairs[:, 1::2]) / 4
    return np.ascontiguousarray(means.round() if pixels.dtype == np.uint8 else means, pixels.dtype)
