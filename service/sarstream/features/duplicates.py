"""Tell a duplicate of a chip from another image of the same object.

Two images of one object share their outline, but not their grain: the fine texture of speckle and
noise. A duplicate keeps its grain through a change of format, gain, tone curve or JPEG quality. So
the two grains are aligned, and then compared by correlation.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import uniform_filter

Grain = NDArray[np.float32]

WINDOW = 64  # The grain is taken from a square of this side in the middle of a chip.
CELL = 3  # It is the chequerboard contrast of four cells of this side.
MAX_SHIFT = 16  # Between the middles of the two chips, along each axis.
# A correlation above the first is always a duplicate. One below the second never is, since another
# pass along the same track repeats some grain: up to 0.59 in MSTAR.
LOSSLESS, REPEATED = 0.999, 0.65
MARGIN = 7  # In between, it must be this many times the correlation that chance gives.
# Chips may share a background and show different objects. So every square of this side must match.
PATCH, PATCH_CORRELATION = 16, 0.25

_SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)


def is_duplicate(a: NDArray[Any], b: NDArray[Any]) -> bool:
    """Say whether one chip, (H, W) or (H, W, C), is a copy of the other.

    The copy may be saved in another way, changed in gain or tone, shifted or cropped so that its
    middle moves by up to 16 pixels, mirrored, or turned by quarter turns. It may not be resized.
    """
    if np.array_equal(a, b):
        return True
    one, other = _aligned(_grain(a), _grain(b))
    correlation = _correlation(one, other)
    if not REPEATED < correlation < LOSSLESS:
        return correlation >= LOSSLESS
    return correlation > min(MARGIN * _chance(one), 0.95) and _matches_everywhere(one, other)


def fingerprint(pixels: NDArray[Any]) -> Grain:
    """Return a unit vector that is close to those of a chip's duplicates, to find candidates by.

    It is the ripple of the grain's spectrum, which a shift, a mirror or a turn leaves in place.
    """
    spectrum = np.abs(fft.fft2(_grain(pixels)))
    level = np.abs(uniform_filter(spectrum, 5, mode="wrap"))
    spectrum = (spectrum - level) / np.sqrt(level + 1e-3)
    half = WINDOW // 2
    folded = spectrum[1:half, 1:half] + spectrum[:half:-1, 1:half]
    ripple = (folded + folded.T)[np.triu_indices(half - 1)]
    return np.asarray(ripple / (np.linalg.norm(ripple) or 1), np.float32)


def _grain(pixels: NDArray[Any]) -> Grain:
    """Return the fine texture around the chip's middle. It is zero where there is none."""
    side = WINDOW + 2 * CELL - 1
    top, left = (max(0, (length - side) // 2) for length in pixels.shape[:2])
    middle = np.atleast_3d(np.abs(pixels[top : top + side, left : left + side]))
    grey = middle.mean(axis=2, dtype=np.float32)
    contrast = np.sqrt(grey / (grey.max() or 1))
    for _ in range(2):
        steps = contrast[CELL:] - contrast[:-CELL]
        rows = max(0, len(steps) - CELL + 1)
        contrast = np.sum([steps[k : k + rows] for k in range(CELL)], axis=0).T
    size = np.abs(contrast)
    grain = np.zeros((WINDOW, WINDOW), np.float32)
    top, left = ((WINDOW - length) // 2 for length in size.shape)
    grain[top : top + size.shape[0], left : left + size.shape[1]] = np.copysign(
        np.sqrt(size) * (size > 1e-3), contrast
    )
    return grain


def _aligned(one: Grain, other: Grain) -> tuple[Grain, Grain]:
    """Return the parts that overlap, at the orientation and shift where they match best."""
    # Mirroring a chequerboard changes its sign.
    flips = np.array([other, -other[::-1], -other[:, ::-1], other[::-1, ::-1]])
    orientations = np.concatenate([flips, flips.transpose(0, 2, 1)])
    products = fft.irfft2(fft.rfft2(one) * fft.rfft2(orientations).conj())
    near = products[:, _SHIFTS[:, None], _SHIFTS]
    best, row, column = np.unravel_index(near.argmax(), near.shape)
    down, right = int(row) - MAX_SHIFT, int(column) - MAX_SHIFT
    one = one[_overlap(down), _overlap(right)]
    other = orientations[best, _overlap(-down), _overlap(-right)]
    both = (one != 0) & (other != 0)  # A crop, a border or clipping may leave one without grain.
    return one * both, other * both


def _overlap(shift: int) -> slice:
    return slice(max(shift, 0), WINDOW + min(shift, 0))


def _correlation(one: Grain, other: Grain) -> float:
    if np.count_nonzero(one) < PATCH**2 // 4:
        return 0.0
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other)))


def _chance(grain: Grain) -> float:
    """Return 1/√n for a grain that is spread over n places or, if it is striped, n frequencies."""
    power = np.abs(fft.fft2(grain, (WINDOW, WINDOW), norm="ortho")) ** 2
    return float(max(np.linalg.norm(grain**2), np.linalg.norm(power)) / power.sum())


def _matches_everywhere(one: Grain, other: Grain) -> bool:
    shared, energy = (
        uniform_filter(product, PATCH, mode="constant")
        for product in (one * other, (one**2 + other**2) / 2)
    )
    textured = energy > energy.mean() / 2
    return bool(np.all(shared[textured] > PATCH_CORRELATION * energy[textured]))
