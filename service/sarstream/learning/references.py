"""The training points that a model keeps, and searches for the nearest of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.affine import AffineMap
from sarstream.learning.rounding import Precision, quantise

BLOCK = 128  # Distances are computed for this many points at a time, to bound memory.


@dataclass(frozen=True)
class References:
    """m points with their sample ids and classes. A chip and its augmentations share an id.

    A chip whose label was inferred has a negative id: ~id, or ~source if it rests on the doubtful
    label of the sample `source`. It is then no evidence for that label.
    """

    coordinates: NDArray[Any]  # (m, r), in units of each point's step.
    steps: NDArray[np.float32]  # (m, 1)
    offsets: NDArray[np.float32]  # (m,): each point's coordinate on an axis where queries have 0.
    ids: NDArray[np.int64]
    y: NDArray[np.intp]

    @classmethod
    def of(
        cls, points: NDArray[Any], ids: NDArray[Any], y: NDArray[Any], precision: Precision
    ) -> Self:
        """Keep points (m, r + 1), whose last coordinates are their offsets."""
        return cls(*quantise(points[:, :-1], precision), points[:, -1].copy(), ids, y)

    @property
    def points(self) -> NDArray[np.float32]:
        return np.asarray(self.coordinates * self.steps)

    def select(self, rows: NDArray[Any]) -> "References":
        return References(*(getattr(self, field.name)[rows] for field in fields(self)))

    def distances(self, points: NDArray[Any]) -> NDArray[np.float32]:
        """Return squared distances, (n, m)."""
        return self._to_distances(points)

    @cached_property
    def _to_distances(self) -> AffineMap:
        squares = np.einsum("ij,ij->i", points := self.points, points) + np.square(self.offsets)
        return AffineMap(self.coordinates.T, -2 * self.steps[:, 0], squares, plus_square=True)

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
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return arrays | {"ids": _narrowed(self.ids), "y": _narrowed(self.y)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        ids, y = arrays["ids"].astype(np.int64), arrays["y"].astype(np.intp)
        if "lifted" in arrays:  # Format 1 has the columns [−2y, 1, ‖y‖² + offset²].
            coordinates, steps = arrays["lifted"][:-2].T / -2, np.ones((len(y), 1), np.float32)
            offsets = np.sqrt((arrays["lifted"][-1] - np.square(coordinates).sum(axis=1)).clip(0))
        else:
            coordinates, steps, offsets = (arrays[k] for k in ("coordinates", "steps", "offsets"))
        # The compiled loop does not check its indices, so check the shapes here.
        if not ids.shape == y.shape == coordinates.shape[:1] or y.min() < 0:
            raise ValueError("The references' arrays do not fit together.")
        return cls(coordinates, steps, offsets, ids, y)


def _narrowed(integers: NDArray[Any]) -> NDArray[Any]:
    return integers.astype(np.min_scalar_type(-1 - np.abs(integers).max()))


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
