"""Find the test chips that are duplicates of training chips, however each was saved.

Two images of one object share their outline, but not their grain: the fine texture of speckle and
noise. A duplicate keeps its grain through a change of format, gain, tone curve or JPEG quality.
So the grain is what is compared, by correlation.
"""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from sarstream.formats import Array

# The grain is the chequerboard contrast of four cells of CELL pixels, at up to GRID × GRID places.
GRID, CELL = 48, 3
# A correlation above the first is always a duplicate. One below the second never is, since another
# pass along the same track repeats some grain: up to 0.43 in MSTAR.
LOSSLESS, REPEATED = 0.999, 0.55
# Chips may share a background. So in between, the best match must beat the match at this rank by
# this many times the correlation that chance gives.
BACKGROUND_RANK, MARGIN = 4, 7
CHUNK = 1024


def find_duplicates(
    tests: Sequence[Array], training: Iterable[tuple[str, Array]]
) -> dict[int, str]:
    """Map the index of each test chip that is a duplicate to the name of its training chip."""
    grains = np.array([_grain(image) for image in tests])
    digests = [_digest(image) for image in tests]
    names: list[str] = []
    named: dict[bytes, str] = {}
    correlations = np.empty((len(tests), 0), np.float32)  # The best so far, in rising order.
    nearest = np.zeros(len(tests), int)

    training = iter(training)
    while chunk := list(islice(training, CHUNK)):
        in_chunk = grains @ np.array([_grain(image) for _, image in chunk]).T
        better = in_chunk.max(axis=1) > correlations.max(axis=1, initial=-1)
        nearest[better] = len(names) + in_chunk.argmax(axis=1)[better]
        correlations = np.sort(np.hstack([correlations, in_chunk]))[:, -BACKGROUND_RANK:]
        names += [name for name, _ in chunk]
        named |= {_digest(image): name for name, image in chunk}

    best = correlations.max(axis=1, initial=0)
    background = correlations.min(axis=1, initial=1).clip(0)
    chance = np.array([_chance(grain) for grain in grains])
    needed = background + (1 - background) * np.minimum(MARGIN * chance, 0.9)
    alike = np.flatnonzero(best > needed.clip(REPEATED, LOSSLESS))
    same = {index: named[digest] for index, digest in enumerate(digests) if digest in named}
    return dict(sorted(({int(index): names[nearest[index]] for index in alike} | same).items()))


def _chance(grain: NDArray[np.float32]) -> float:
    """Return 1/√n for a grain that is spread over n places or, if it is striped, n frequencies."""
    spectrum = np.abs(np.fft.fft2(grain.reshape(GRID, GRID), norm="ortho"))
    return float(max(np.linalg.norm(grain**2), np.linalg.norm(spectrum**2)))


def _digest(image: Array) -> bytes:
    """Identify the pixels exactly, for the chips that have no grain."""
    return hashlib.sha256(repr(image.shape).encode() + image.astype(np.float32).tobytes()).digest()


def _grain(image: Array) -> NDArray[np.float32]:
    """Return the image's fine texture as a unit vector, or as zeros if it has none."""
    grey = np.atleast_3d(image).mean(axis=2, dtype=np.float32)
    cells = uniform_filter(np.sqrt(grey / (grey.max() or 1)), CELL)
    across = cells[:, CELL:] - cells[:, :-CELL]
    contrast = across[CELL:] - across[:-CELL]
    rows, columns = (max(2, -(-side // GRID)) for side in contrast.shape)
    contrast = contrast[::rows, ::columns]
    grain = np.zeros((GRID, GRID), np.float32)
    grain[: contrast.shape[0], : contrast.shape[1]] = np.where(
        np.abs(contrast) > 1e-4, np.sign(contrast) * np.sqrt(np.abs(contrast)), 0
    )
    return np.asarray(grain.ravel() / (np.linalg.norm(grain) or 1), np.float32)
