"""The training rows as points, each projected once for as long as an embedding lasts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.embedding import Embedding
from sarstream.runtime.training_set import Rows

CHUNK = 1024  # Rows that are held as float32 at a time.
CLEARING = 0.7  # The share of the way to the nearest training row that still counts as empty.
ROUNDING = 0.005  # Features that differ by less than this share of their length are the same.


class Space:
    """Points have one coordinate more than the embedding: 0 for chips, and `offset` for copies.

    Where one class's copy falls on another class's chip, as a mirror image can, the chip then wins.
    """

    def __init__(self, embedding: Embedding, voids: NDArray[np.float32], offset: float) -> None:
        self._offset = offset
        self.embedding = embedding
        self._voids = lift(voids)
        self._gaps = np.full(len(voids), np.inf, np.float32)  # Squared, to the nearest row.
        self._keys = np.empty(0, np.int64)
        self._points = np.empty((0, len(embedding.offset) + 1), np.float32)

    @property
    def clearings(self) -> NDArray[np.float32]:
        """Radii around the empty scenes. They close up if such scenes are taught as a class."""
        apart = self._gaps > ROUNDING**2 * self._voids[-1]
        return np.sqrt(np.where(apart, CLEARING**2 * self._gaps, 0), dtype=np.float32)

    def place(self, rows: Rows) -> NDArray[np.float32]:
        """Return every row's point."""
        known = np.isin(rows.keys, self._keys, assume_unique=True)
        points = np.empty((len(rows), self._points.shape[1]), np.float32)
        if known.any():
            self._points.take(np.searchsorted(self._keys, rows.keys), 0, points, "clip")
        new = np.flatnonzero(~known)
        for start in range(0, len(new), CHUNK):
            vectors = rows.vectors(index := new[start : start + CHUNK])
            points[index, :-1] = self.embedding(vectors)
            self._gaps = np.minimum(self._gaps, squared_distances(vectors, self._voids).min(axis=0))
        points[:, -1] = np.where(rows.original, 0, self._offset)
        self._keys, self._points = rows.keys, points
        return points


def empty_scenes(features: Any) -> NDArray[np.float32]:
    """Return the features of a black chip and a flat one, and the mean of some pure speckle."""
    speckle = np.random.default_rng(0).rayleigh(size=(8, 96, 96)).astype(np.float32)
    flat = [np.full((96, 96), level, np.float32) for level in (0, 1)]
    return np.vstack([features.transform(flat), features.transform(list(speckle)).mean(axis=0)])
