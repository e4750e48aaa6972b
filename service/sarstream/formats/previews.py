"""A chip as a picture for people to look at."""

import numpy as np

from sarstream.formats.raster import Array


def preview(pixels: Array, *, radar: bool) -> bytes:
    """Return a PNG, stretched to 8 bits. For radar, a square root brings out clutter and shadow.

    A radar chip's bands are drawn side by side with one stretch, so that their ratio shows.
    """
    import imagecodecs  # It is slow to import, and most commands do not need it.

    if radar and pixels.ndim == 3:
        pixels = pixels.transpose(0, 2, 1).reshape(len(pixels), -1)
    if radar or pixels.dtype != np.uint8:
        shown = np.sqrt(np.maximum(pixels, 0), dtype=np.float32) if radar else pixels
        low, high = shown.min(), np.quantile(shown, 0.999)
        span = (high if high > low else shown.max()) - low
        pixels = (np.clip((shown - low) / (span or 1), 0, 1) * 255).round().astype(np.uint8)
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
