"""The training rows as points in an embedding. Each row is projected only once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.embedding import Embedding
from sarstream.runtime.training_set import TrainingRows

CHUNK = 1024  # This many rows are converted to float32 at a time, to bound memory.
# A chip counts as an empty scene within this share of the scene's distance to a training chip.
EMPTY_RADIUS_SHARE = 0.7
ROUNDING = 0.005  # Vectors that differ by less than this share of their length are the same.


class PointCache:
    """Projects the rows, and keeps their points for as long as the embedding is in use.

    A point has one more coordinate than the embedding, which is 0 for a chip and `offset` for an
    augmentation. So where one class's augmentation matches another class's chip, as a mirror
    image can, the real chip is nearer to a query.
    """

    def __init__(
        self, embedding: Embedding, empty_scenes: NDArray[np.float32], offset: float
    ) -> None:
        self.embedding = embedding
        self._offset = offset
        self.empty_scenes = embedding.weigh(empty_scenes)
        self._lifted_scenes = lift(self.empty_scenes)
        # The squared distance from each empty scene to the nearest chip.
        self._nearest = np.full(len(empty_scenes), np.inf, np.float32)
        self._keys = np.empty(0, np.int64)
        self._points = np.empty((0, len(embedding.offset) + 1), np.float32)

    @property
    def empty_radii(self) -> NDArray[np.float32]:
        """A chip this close to an empty scene is unknown. It is 0 for a scene that was taught."""
        untaught = self._nearest > ROUNDING**2 * self._lifted_scenes[-1]
        squared = np.where(untaught, EMPTY_RADIUS_SHARE**2 * self._nearest, 0)
        return np.sqrt(squared, dtype=np.float32)

    def points(self, rows: TrainingRows) -> NDArray[np.float32]:
        """Return the point of every row."""
        known = np.isin(rows.keys, self._keys, assume_unique=True)
        points = np.empty((len(rows), self._points.shape[1]), np.float32)
        if known.any():
            self._points.take(np.searchsorted(self._keys, rows.keys), 0, points, "clip")
        new = np.flatnonzero(~known)
        for start in range(0, len(new), CHUNK):
            vectors = self.embedding.weigh(rows.vectors(index := new[start : start + CHUNK]))
            points[index, :-1] = self.embedding.project(vectors)
            distances = squared_distances(vectors, self._lifted_scenes)
            chips = rows.original[index, None]  # Bright ground can hide an augmentation's object.
            self._nearest = np.minimum(self._nearest, distances.min(0, initial=np.inf, where=chips))
        points[:, -1] = np.where(rows.original, 0, self._offset)
        self._keys, self._points = rows.keys, points
        return points


def empty_scenes(features: Any, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Return three feature vectors: a black chip's, a flat chip's, and the mean of pure speckle."""
    speckle = np.random.default_rng(0).rayleigh(size=(8, *shape)).astype(np.float32)
    flat = [np.full(shape, level, np.float32) for level in (0, 1)]
    return np.vstack([features.transform(flat), features.transform(list(speckle)).mean(axis=0)])
