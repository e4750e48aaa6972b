"""The training rows as points in an embedding. Each row is projected only once."""

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.embedding import Embedding
from sarstream.learning.rounding import Precision, quantise
from sarstream.runtime.empty_scenes import EmptyScenes
from sarstream.runtime.training_rows import TrainingRows

CHUNK = 256  # This many rows are converted to float32 at a time, to bound memory.


class PointCache:
    """Projects the rows, and keeps their points for as long as the embedding is in use.

    A point has one more coordinate than the embedding, which is 0 for a chip and `offset` for an
    augmentation. So where one class's augmentation matches another class's chip, as a mirror
    image can, the real chip is nearer to a query.
    """

    def __init__(self, embedding: Embedding, precision: Precision, offset: float) -> None:
        self._embedding, self._precision, self._offset = embedding, precision, offset
        self._keys = np.empty(0, np.int64)
        self._points = np.empty((0, len(embedding.offset) + 1), np.float32)

    def points(self, rows: TrainingRows, scenes: EmptyScenes | None = None) -> NDArray[np.float32]:
        """Return every row's point, rounded as a model keeps it. `scenes` sees the new chips."""
        known = np.isin(rows.keys, self._keys, assume_unique=True)
        points = np.empty((len(rows), self._points.shape[1]), np.float32)
        if known.any():
            self._points.take(np.searchsorted(self._keys, rows.keys), 0, points, "clip")
        new = np.flatnonzero(~known)
        for start in range(0, len(new), CHUNK):
            vectors = self._embedding.weigh(rows.vectors(index := new[start : start + CHUNK]))
            whole, steps = quantise(self._embedding.project(vectors), self._precision)
            points[index, :-1] = whole * steps
            if scenes:  # Bright ground can hide an augmentation's object, so only chips count.
                scenes.see(vectors[rows.original[index]])
        points[:, -1] = np.where(rows.original, 0, self._offset)
        self._keys, self._points = rows.keys, points
        return points
