"""Blank and pure-speckle chips, which are unknown unless such chips were taught."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances

# A chip counts as an empty scene within this share of the scene's distance to a training chip.
RADIUS_SHARE = 0.7
ROUNDING = 0.005  # Vectors that differ by less than this share of their length are the same.


def describe_empty_scenes(features: Any, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Return three feature vectors: a black chip's, a flat chip's, and the mean of pure speckle."""
    speckle = np.random.default_rng(0).rayleigh(size=(8, *shape)).astype(np.float32)
    flat = [np.full(shape, level, np.float32) for level in (0, 1)]
    return np.vstack([features.transform(flat), features.transform(list(speckle)).mean(axis=0)])


class EmptyScenes:
    """Their weighted feature vectors, and how near the training chips come to each."""

    def __init__(self, vectors: NDArray[np.float32]) -> None:
        self.vectors, self._lifted = vectors, lift(vectors)
        self._nearest = np.full(len(vectors), np.inf, np.float32)  # Squared.

    def see(self, chips: NDArray[np.float32]) -> None:
        distances = squared_distances(chips, self._lifted)
        self._nearest = np.minimum(self._nearest, distances.min(axis=0, initial=np.inf))

    @property
    def radii(self) -> NDArray[np.float32]:
        """A chip this close to an empty scene is unknown. It is 0 for a scene that was taught."""
        untaught = self._nearest > ROUNDING**2 * self._lifted[-1]
        return np.sqrt(np.where(untaught, RADIUS_SHARE**2 * self._nearest, 0), dtype=np.float32)
