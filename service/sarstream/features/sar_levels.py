"""How bright a SAR chip is: on its own, in one band against another, and in its ground."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.features.sar_sampling import Plane, blur, compiled
from sarstream.features.sar_target import block_means, clutter_level

LEVELS = 3  # For each band: its ground, its mean, and its brightest part.


@compiled
def ground_level(plane: Plane) -> float:
    return max(float(clutter_level(block_means(plane))), 1e-30)


def log_levels(bands: Plane, combined: Plane) -> NDArray[np.float64]:
    """Return (B, LEVELS). The brightest part is the same pixels in every band."""
    bright = np.square(combined / (combined.max() or 1)).ravel()
    pixels = bands.reshape(len(bands), -1).astype(np.float64)
    means = pixels.mean(axis=1)
    grounds = np.where(means > 0, [ground_level(band) for band in bands], 0)
    levels = np.stack([grounds, means, pixels @ bright / (bright.sum() or 1)], axis=1)
    return np.asarray(np.log(levels + (1e-4 * levels.max() or 1e-30)))


@compiled
def object_mask(plane: Plane) -> Plane:
    """Return 1 on whatever is clearly brighter than the ground, falling to 0 just around it."""
    smooth = np.minimum(plane / np.float32(ground_level(plane)), np.float32(1e6))
    for _ in range(6):
        smooth = blur(smooth)
    mask = np.clip((smooth - 1.45) / 0.6, 0, 1).astype(np.float32)
    return np.asarray(blur(blur(mask)))


def change_ground(
    bands: Plane, mask: Plane, factor: float, rng: np.random.Generator, *, noise: bool
) -> NDArray[Any]:
    """Make the ground `factor` times as bright, and keep the object under `mask` as it is.

    With `noise`, receiver noise brightens it instead. That also fills in the shadow.
    """
    if not noise:
        kept = np.minimum(mask * np.float32(rng.uniform(1, 2.5)), 1)
        return np.asarray(bands * (kept + (1 - kept) * np.float32(factor)))
    # The mean of a Rayleigh amplitude is 1.25 times the σ of each of its two parts.
    sigmas = [ground_level(band) * (factor**2 - 1) ** 0.5 / 1.25 for band in bands]
    real, imaginary = rng.standard_normal((2, *bands.shape), np.float32)
    scales = np.array(sigmas, np.float32)[:, None, None]
    return np.asarray(np.sqrt(np.square(bands / scales + real) + np.square(imaginary)) * scales)
