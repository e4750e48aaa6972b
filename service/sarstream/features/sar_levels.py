"""How bright a SAR chip is: on its own, in one band against another, and in its ground."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sarstream.features.sar_sampling import Plane, blur
from sarstream.features.sar_target import block_means, clutter_level
from sarstream.jit import compiled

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
    smooth = np.minimum(plane * np.float32(1 / ground_level(plane)), np.float32(1e6))
    for _ in range(6):
        smooth = blur(smooth)
    rise = (smooth - np.float32(1.45)) * np.float32(1 / 0.6)
    return np.asarray(blur(blur(np.minimum(np.maximum(rise, np.float32(0)), np.float32(1)))))


def scale_ground(bands: Plane, mask: Plane, factor: float, rng: np.random.Generator) -> Plane:
    """Make the ground `factor` times as bright, and keep the object under `mask` as it is."""
    gains = np.minimum(mask * np.float32(rng.uniform(1, 2.5)), 1)
    gains *= np.float32(1 - factor)
    gains += np.float32(factor)
    return np.asarray(bands * gains)


def add_noise(bands: Plane, factor: float, rng: np.random.Generator) -> Plane:
    """Make the ground `factor` times as bright by receiver noise, which fills in the shadow."""
    # The mean of a Rayleigh amplitude is 1.25 times the σ of each of its two parts.
    sigmas = [ground_level(band) * (factor**2 - 1) ** 0.5 / 1.25 for band in bands]
    scales = np.array(sigmas, np.float32)[:, None, None]
    # Drawing new numbers for each chip would take longer than describing it.
    normal = _normal_numbers((4 * bands.size).bit_length())
    starts = rng.integers(len(normal) - bands.size, size=2)
    real, imaginary = (normal[at : at + bands.size].reshape(bands.shape) for at in starts)
    return np.asarray(np.sqrt(np.square(bands / scales + real) + np.square(imaginary)) * scales)


@lru_cache(4)
def _normal_numbers(bits: int) -> Plane:
    return np.asarray(np.random.default_rng(0).standard_normal(2**bits, np.float32))
