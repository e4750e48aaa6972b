"""Finding test chips that are training chips over again, however each was saved.

Two looks at one object share their outline but not their grain, while a copy keeps the grain
through a change of format, gain, tone curve or JPEG quality. So the grain is what is compared.
"""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

GRID = 48  # The grain is sampled at up to GRID × GRID places,
CELL = 3  # as the chequerboard contrast of four cells this many pixels wide.
LOSSLESS = 0.999
REPEATED = 0.55  # Another pass along the same track repeats some grain: up to 0.43 in MSTAR.
RIVALS = 4  # A copy must stand out from the match of this rank, as chips may share a background,
MARGIN = 7  # by this many times the likeness that chance gives.
CHUNK = 1024

Image = NDArray[Any]


def find_copies(tests: Sequence[Image], training: Iterable[tuple[str, Image]]) -> dict[int, str]:
    """Map the index of each test chip that is a copy to the name of its training chip."""
    grains = np.array([_grain(image) for image in tests])
    digests = [_digest(image) for image in tests]
    names: list[str] = []
    named: dict[bytes, str] = {}
    likeness = np.empty((len(tests), 0), np.float32)  # The best so far, in rising order.
    nearest = np.zeros(len(tests), int)

    training = iter(training)
    while chunk := list(islice(training, CHUNK)):
        fresh = grains @ np.array([_grain(image) for _, image in chunk]).T
        better = fresh.max(axis=1) > likeness.max(axis=1, initial=-1)
        nearest[better] = len(names) + fresh.argmax(axis=1)[better]
        likeness = np.sort(np.hstack([likeness, fresh]))[:, -RIVALS:]
        names += [name for name, _ in chunk]
        named |= {_digest(image): name for name, image in chunk}

    best, rival = likeness.max(axis=1, initial=0), likeness.min(axis=1, initial=1).clip(0)
    chance = np.array([_chance(grain) for grain in grains])
    needed = rival + (1 - rival) * np.minimum(MARGIN * chance, 0.9)
    alike = np.flatnonzero(best > needed.clip(REPEATED, LOSSLESS))
    same = {index: named[digest] for index, digest in enumerate(digests) if digest in named}
    return dict(sorted(({int(index): names[nearest[index]] for index in alike} | same).items()))


def _chance(grain: NDArray[np.float32]) -> float:
    """Return 1/√n for a grain that lies in n places or, as a striped one does, n frequencies."""
    spectrum = np.abs(np.fft.fft2(grain.reshape(GRID, GRID), norm="ortho"))
    return float(max(np.linalg.norm(grain**2), np.linalg.norm(spectrum**2)))


def _digest(image: Image) -> bytes:
    """Identify the pixels exactly, for the chips that have no grain."""
    return hashlib.sha256(repr(image.shape).encode() + image.astype(np.float32).tobytes()).digest()


def _grain(image: Image) -> NDArray[np.float32]:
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
