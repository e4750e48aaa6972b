"""Images of several bands: grey stored as colour, alpha, colour maps, and complex parts."""

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats import nodata
from sarstream.formats.raster import Array

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in JPEG.


def merge(values: Array, missing: Array | None, radar: bool) -> tuple[Array, Array | None]:
    """Leave one channel, or three where colour matters. Transparent pixels are no-data."""
    if values.shape[2] == 4:
        missing = nodata.either(missing, nodata.transparent(values[..., 3]))
        values = values[..., :3]
    if is_grey(values):
        return values[..., 0], missing
    if values.dtype.kind == "c":
        raise BadInput("The image has several complex bands. Send one polarisation.")
    with np.errstate(all="ignore"):
        if values.shape[2] == 2:
            return _complex(values), missing
        return (_luma(values) if radar else values), missing


def is_grey(values: Array) -> bool:
    """Tell whether all bands are equal. One row is tried first, which rules out most colour."""
    return all(
        np.array_equal(part[..., 0], part[..., band], equal_nan=values.dtype.kind in "fc")
        for part in (values[len(values) // 2], values)
        for band in range(1, values.shape[2])
    )


def _luma(colours: Array) -> Array:
    grey: Array = colours @ LUMA
    if colours.dtype != np.uint8:
        return grey
    # A colour map has at most 256 colours, and some channel falls as the colours get brighter.
    # In a tinted grey image, none does.
    _, firsts = np.unique(colours @ np.array([1 << 16, 1 << 8, 1]), return_index=True)
    if len(firsts) <= 256:
        ramp = colours.reshape(-1, 3)[firsts[np.argsort(grey.ravel()[firsts])]]
        if (np.maximum.accumulate(ramp) - ramp).max() > 24:
            raise BadInput(
                "The image is drawn in a colour map, which hides the radar's values. "
                "Save it in grey (cmap='gray'), or save the array as .npy."
            )
    return grey.round().astype(np.uint8)


def _complex(bands: Array) -> Array:
    """Join two bands as real and imaginary parts, if each is about as often negative as not."""
    below, above = (bands < 0).sum(axis=(0, 1)), (bands > 0).sum(axis=(0, 1))
    if (below <= above / 2).any() or (above <= below / 2).any():
        raise BadInput(
            "The image has two bands that are not real and imaginary parts. "
            "Send one band, such as one polarisation."
        )
    return np.ascontiguousarray(bands, np.float64).view(np.complex128)[..., 0]
