"""The training points that a model keeps, and searches for the nearest of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.packed import PackedMatrix

BLOCK = 32  # Distances are computed for this many points at a time, to bound memory.


@dataclass(frozen=True)
class References:
    """m points with their sample ids and classes. A chip and its augmentations share an id.

    A chip whose label was inferred has a negative id: ~id, or ~source if it rests on the doubtful
    label of the sample `source`. It is then no evidence for that label.
    """

    lifted: NDArray[np.float32]  # (r + 2, m), as `distances.lift` makes it.
    ids: NDArray[np.int64]
    y: NDArray[np.intp]

    def distances(self, points: NDArray[Any]) -> NDArray[np.float32]:
        """Return squared distances, (n, m)."""
        return self._packed(points, plus_square=True)

    @cached_property
    def _packed(self) -> PackedMatrix:
        return PackedMatrix(self.lifted[:-2], self.lifted[-1])

    def nearest(self, point: NDArray[Any], count: int) -> list[tuple[int, float]]:
        """Return the ids of the nearest labelled samples, with the distance to each one."""
        distances = self.distances(point[None])[0]
        found: dict[int, float] = {}
        for row in np.argsort(distances):
            if len(found) >= count:
                break
            if self.ids[row] >= 0:
                found.setdefault(int(self.ids[row]), max(float(distances[row]), 0) ** 0.5)
        return list(found.items())

    def neighbours(
        self,
        points: NDArray[Any],
        ids: NDArray[Any],
        count: int,
        min_distance: NDArray[Any] | None = None,
    ) -> NDArray[np.float32]:
        """Return (n, K, count): the distances to each class's nearest samples, nearest first.

        A point's own sample, named by `ids`, is left out. So is any reference nearer to it than
        `min_distance` (n,). Where a class has too few samples, the distance is infinite.
        """
        found = np.full((len(points), self.y.max() + 1, count), np.inf, np.float32)
        for start in range(0, len(points), BLOCK):
            block = slice(start, start + BLOCK)
            distances = self.distances(points[block])
            if min_distance is not None:
                distances[distances < min_distance[block, None] ** 2] = np.inf
            _collect(distances, ids[block], self.ids, self.y, found[block])
        return np.sqrt(np.maximum(found, 0))

    def class_sizes(self) -> NDArray[np.intp]:
        """Return how many samples of each class have a row here."""
        return np.bincount(self.y[np.unique(self.ids, return_index=True)[1]])

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"lifted": self.lifted, "ids": self.ids, "y": self.y}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        lifted, ids, y = arrays["lifted"], arrays["ids"], arrays["y"]
        # The compiled loop does not check its indices, so check the shapes here.
        if not ids.shape == y.shape == lifted.shape[1:] or y.min() < 0:
            raise ValueError("The references' arrays do not fit together.")
        return cls(lifted, ids, y)


@njit(nogil=True, cache=True)
def _collect(
    distances: NDArray[Any], own: NDArray[Any], ids: NDArray[Any], y: NDArray[Any], found: Any
) -> None:
    """Insert each distance into its class's sorted list, which holds each sample only once."""
    last = found.shape[2] - 1
    for i in range(len(distances)):
        best, found_ids = found[i], np.full(found.shape[1:], -1)
        for row in range(len(ids)):
            k, distance = y[row], distances[i, row]
            if distance >= best[k, last] or ids[row] == own[i] or ids[row] == ~own[i]:
                continue
            place = 0
            while place < last and found_ids[k, place] != ids[row]:
                place += 1
            if distance >= best[k, place]:
                continue
            while place and best[k, place - 1] > distance:
                best[k, place], found_ids[k, place] = best[k, place - 1], found_ids[k, place - 1]
                place -= 1
            best[k, place], found_ids[k, place] = distance, ids[row]
