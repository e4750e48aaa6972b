"""From the numbers that a file stores to the pixels that the features take."""

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats import nodata
from sarstream.formats.raster import MAX_SIDE, Array, Raster, Scale
from sarstream.formats.scale import to_amplitude

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in JPEG
SAFE_PEAK = 2.0**30  # Squares and sums of pixels up to this, or its inverse, fit in float32.


def to_pixels(raster: Raster, scale: Scale | None, radar: bool) -> Array:
    values, missing = raster.values, raster.missing
    scale = raster.scale if raster.certain else scale or raster.scale
    if values.dtype.kind == "b":
        values = (values != 0) * np.uint8(255)
    if values.ndim == 3:
        values, missing = _channels(values, missing, radar)
    if values.dtype == np.uint8 and missing is None and scale in (None, "amplitude"):
        return _shrink(values)
    with np.errstate(all="ignore"):
        return _shrink(_measured(values, missing, scale, radar))


def _channels(values: Array, missing: Array | None, radar: bool) -> tuple[Array, Array | None]:
    """Leave one channel, or three where colour matters. Transparent pixels are no-data."""
    count = values.shape[2]
    if count == 2:
        return _complex(values), missing
    if count == 4 and (clear := nodata.transparent(values[..., 3])) is not None:
        missing = clear if missing is None else missing | clear
    first = values[..., 0]
    if count == 1 or all(_same(first, values[..., k]) for k in (1, 2)):
        return first, missing
    if not radar and values.dtype.kind != "c":
        return values[..., :3], missing
    if values.dtype.kind == "c":
        raise BadInput("The image has several complex bands. Send one polarisation.")
    with np.errstate(all="ignore"):
        grey = values[..., :3] @ LUMA
    return (grey.round().astype(np.uint8) if values.dtype == np.uint8 else grey), missing


def _same(a: Array, b: Array) -> bool:
    middle = len(a) // 2  # One row tells most photographs from grey.
    return all(np.array_equal(x, y, equal_nan=True) for x, y in ((a[middle], b[middle]), (a, b)))


def _complex(bands: Array) -> Array:
    """Join two bands that swing about zero, as the real and imaginary parts of radar data do."""
    below, above = (bands < 0).sum(axis=(0, 1)), (bands > 0).sum(axis=(0, 1))
    if bands.dtype.kind == "c" or (below <= above / 2).any() or (above <= below / 2).any():
        raise BadInput(
            "The image has two bands that are not real and imaginary parts. "
            "Send one band, such as one polarisation."
        )
    with np.errstate(all="ignore"):
        return np.ascontiguousarray(bands, np.float64).view(np.complex128)[..., 0]


def _measured(values: Array, missing: Array | None, scale: Scale | None, radar: bool) -> Array:
    """Return float32 amplitudes with no gaps, at a gain that cannot overflow."""
    if values.dtype.kind == "c":
        size = np.abs(values)
        values = size if size.max() < np.inf else np.abs(values.astype(np.complex128) / 2)
        scale = "amplitude"
    if values.dtype == np.uint8:
        scale = scale or "amplitude"
    wide = values.dtype.kind == "f" and values.itemsize > 4
    values = np.ascontiguousarray(values, np.float64 if wide else np.float32)
    low, high = float(values.min()), float(values.max())
    missing = nodata.find(values, low, high, scale, missing)
    if missing is not None:
        values = nodata.fill(values, missing, radar)
        low, high = float(values.min()), float(values.max())
    peak = max(high, -low)
    if scale != "db" and peak > 0 and not 1 / SAFE_PEAK < peak < SAFE_PEAK:
        values, low, high = values / np.float64(peak), low / peak, high / peak
    return to_amplitude(values, low, high, scale, radar).astype(np.float32, copy=False)


def _shrink(pixels: Array) -> Array:
    """Average blocks of a large photograph, so that no chip held in memory is large."""
    factor = -(-max(pixels.shape[:2]) // MAX_SIDE)
    if factor == 1:
        return np.ascontiguousarray(pixels)
    rows, columns = (side // factor * factor for side in pixels.shape[:2])
    strips = pixels[:rows].reshape(-1, factor, *pixels.shape[1:]).sum(axis=1, dtype=np.float32)
    means = np.add.reduce([strips[:, k:columns:factor] for k in range(factor)]) / factor**2
    return np.ascontiguousarray(means.round() if pixels.dtype == np.uint8 else means, pixels.dtype)
