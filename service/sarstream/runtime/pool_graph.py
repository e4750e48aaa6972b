"""The neighbour graph of the pool and the labelled chips, in a space that needs no labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from sarstream.learning.embedding import Embedding, damping
from sarstream.learning.graph import NeighbourGraph
from sarstream.learning.sampling import hashed
from sarstream.runtime.training_rows import MAX_ROWS, vectors_at
from sarstream.runtime.training_set import MAX_POOLED, TrainingSet

MAX_LABELLED = 4096  # The graph holds a random part of any more, as it does of the pool.
RANK, FIT_CHIPS = 128, 3000
INVARIANCE = 2.0
STRETCHED, MIRRORED = 1, 2  # The rows of a pool chip's augmentations.
CHUNK = 1024


class PoolGraph:
    """The space is that of the leading principal components of the chips' first description.

    The classifier's own space follows the labels, and a few labels favour descriptions that ignore
    an object's pose. Chains need the pose.
    """

    def __init__(self, samples: TrainingSet, columns: slice) -> None:
        self._samples, self._columns = samples, columns
        self._graph = NeighbourGraph(0)
        self._fitted_on = np.empty(0, np.int64)
        self.embedding: Embedding
        self.weights: Any

    @property
    def ids(self) -> NDArray[np.int64]:
        return self._graph.ids

    def update(self) -> None:
        """Follow the samples. Once half of the chips are new, fit the space again."""
        ids = np.fromiter(self._samples.pool, np.int64)
        if len(ids) > MAX_POOLED:  # Prefer the chips that have augmentations.
            sizes = [len(self._samples.vectors[id]) for id in self._samples.pool]
            ids = ids[(hashed(ids) - sizes).argsort()[:MAX_POOLED]]
        if self._samples.labels:
            rows = self._samples.rows()
            ids = np.hstack([ids, rows.ids[rows.balanced_chips(MAX_LABELLED)]])
        ids.sort()
        if np.array_equal(ids, self.ids):
            return
        if 2 * np.isin(ids, self._fitted_on).sum() <= len(ids):
            self.embedding, self._fitted_on = self._fit(ids[hashed(ids).argsort()[:FIT_CHIPS]]), ids
            self._graph = NeighbourGraph(len(self.embedding.offset))
        new = np.setdiff1d(ids, self.ids)
        points = np.empty((len(new), *self._graph.points.shape[1:]), np.float32)
        for start in range(0, len(new), CHUNK):
            for view, row in enumerate((0, MIRRORED)):
                part = slice(start, start + CHUNK)
                points[part, view] = self.embedding(self.vectors(new[part], row))
        self._graph.update(ids, points)
        self.weights = self._graph.weights()

    def neighbours_of(self, nodes: NDArray[Any]) -> NDArray[np.intp]:
        """Return the nodes nearest to each. A node stands in for any neighbours that it lacks."""
        found = self._graph.neighbours[nodes]
        return np.where(found >= 0, np.searchsorted(self.ids, found), nodes[:, None])

    def nearest(self, sample: int) -> list[tuple[int, float]]:
        """Return a chip's neighbours, as (id, distance)."""
        node = np.searchsorted(self.ids, sample)
        pairs = zip(self._graph.neighbours[node].tolist(), self._graph.distances[node], strict=True)
        return [(id, max(float(square), 0) ** 0.5) for id, square in pairs if id >= 0]

    def vectors(self, ids: NDArray[Any], row: int = 0) -> NDArray[np.float32]:
        """Return one row of each chip, or its last if it lacks that row."""
        found = vectors_at(self._samples.vectors, ids * MAX_ROWS, row)
        return found.reshape(len(ids), self._samples.dimension)

    def _fit(self, ids: NDArray[Any]) -> Embedding:
        vectors = self.vectors(ids)
        own = vectors[:, self._columns]
        axes = randomized_svd(
            own - own.mean(axis=0), min(RANK, *own.shape), n_iter=3, random_state=0
        )[2]
        matrix = np.zeros((vectors.shape[1], len(axes)))
        matrix[self._columns] = axes.T
        changes = (self.vectors(ids, STRETCHED) - vectors) @ matrix
        return Embedding.standardised(matrix @ damping(changes, INVARIANCE), vectors)
