"""Pictures in colour: alpha, grey stored as colour, tints and colour maps."""

from dataclasses import replace

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats import nodata
from sarstream.formats.raster import Array, Raster

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in JPEG.


def without_alpha(raster: Raster) -> Raster:
    """Remove the last of four bands if it is alpha. Transparent pixels are no-data."""
    values = raster.values
    if values.shape[2] != 4 or not is_alpha(values[..., 3]):
        return raster
    marked = None if raster.missing is None else raster.missing[..., :3]
    return replace(
        raster,
        values=values[..., :3],
        missing=nodata.either(marked, nodata.transparent(values[..., 3:])),
        names=raster.names[:3],
        scales=raster.scales[:3],
    )


def is_alpha(band: Array) -> bool:
    """Tell a mask from measurements, such as near infrared, that a writer has tagged as alpha."""
    return bool(2 * np.count_nonzero(band == band.max()) >= np.count_nonzero(band))


def is_grey(values: Array) -> bool:
    """Tell whether all bands are equal. One row is tried first, which rules out most colour."""
    return all(
        np.array_equal(part[..., 0], part[..., band], equal_nan=values.dtype.kind in "fc")
        for part in (values[len(values) // 2], values)
        for band in range(1, values.shape[2])
    )


def brightness(colours: Array) -> Array:
    with np.errstate(all="ignore"):
        grey: Array = colours[..., :3] @ LUMA
    return grey.round().astype(np.uint8) if colours.dtype == np.uint8 else grey


def is_tinted_grey(colours: Array) -> bool:
    """Tell whether the colours rise and fall together, which the speckle of two bands does not."""
    steps = np.diff(colours[:: max(1, len(colours) // 64)].astype(np.float32), axis=1)
    rises, falls = steps.max(axis=2) > 1, steps.min(axis=2) < -1
    return bool(np.count_nonzero(rises & falls) <= 0.1 * np.count_nonzero(rises | falls))


def check_no_colour_map(colours: Array) -> None:
    """A colour map has at most 256 colours, and some channel falls as the colours get brighter."""
    if colours.dtype != np.uint8:
        return
    _, firsts = np.unique(colours @ np.array([1 << 16, 1 << 8, 1]), return_index=True)
    if len(firsts) <= 256:
        used = colours.reshape(-1, 3)[firsts]
        ramp = used[np.argsort(used @ LUMA)]
        if (np.maximum.accumulate(ramp) - ramp).max() > 24:
            raise BadInput(
                "The image is drawn in a colour map, which hides the radar's values. "
                "Save it in grey (cmap='gray'), or save the array as .npy."
            )
