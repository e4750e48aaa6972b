"""Join each chip to its nearest neighbours.

Chips of one object at neighbouring angles form chains in this graph, along which labels travel.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sarstream.jit import njit
from sarstream.learning.distances import lift, squared_distances

NEIGHBOURS = 10
SHARPNESS = 4  # The farthest of a chip's neighbours gets the weight exp(−SHARPNESS).
BLOCK = 256  # Distances are computed for this many chips at a time.


class NeighbourGraph:
    """The nearest neighbours of some chips, kept up to date as chips come and go.

    Each chip has two points: its own, and its mirror image's. The nearer of the two counts.
    """

    def __init__(self, rank: int) -> None:
        self.ids = np.empty(0, np.int64)  # Sorted.
        self.points = np.empty((0, 2, rank), np.float32)
        self.neighbours = np.empty((0, NEIGHBOURS), np.int64)  # Ids, nearest first. −1 is none.
        self.distances = np.empty((0, NEIGHBOURS), np.float32)  # Squared.

    def update(self, ids: NDArray[np.int64], new_points: NDArray[np.float32]) -> None:
        """Hold exactly `ids`, which are sorted. `new_points` are for those not held yet."""
        stays, old = np.isin(self.ids, ids), np.isin(ids, self.ids)
        points = np.empty((len(ids), *self.points.shape[1:]), np.float32)
        neighbours = np.full((len(ids), NEIGHBOURS), -1, np.int64)
        distances = np.full((len(ids), NEIGHBOURS), np.inf, np.float32)
        points[old], points[~old] = self.points[stays], new_points
        # A chip that has lost a neighbour is searched for again, like a new one.
        whole = stays & ~np.isin(self.neighbours, self.ids[~stays]).any(axis=1)
        done = np.isin(ids, self.ids[whole])
        neighbours[done], distances[done] = self.neighbours[whole], self.distances[whole]
        self.ids, self.points, self.neighbours, self.distances = ids, points, neighbours, distances
        self._search(np.flatnonzero(~done), np.arange(len(ids)))
        self._search(np.flatnonzero(done), np.flatnonzero(~old))

    def weights(self) -> Any:
        """Return the symmetric weights, as a sparse (n, n) array.

        Two chips are joined only if each is a neighbour of the other, and more strongly the more
        neighbours they share. A chance likeness between two chains shares few.
        """
        n, found = len(self.ids), self.neighbours >= 0
        squares = np.where(found, self.distances, 0).clip(0)
        closeness = np.exp(-SHARPNESS * squares / (squares.max(axis=1, keepdims=True) + 1e-12))
        edges = found.nonzero()[0], np.searchsorted(self.ids, self.neighbours[found])
        directed = sparse.csr_array((closeness[found].astype(np.float64), edges), (n, n))
        mutual = directed.minimum(directed.T)
        around = (mutual > 0) + sparse.eye_array(n)
        return sparse.csr_array(mutual * ((around @ around) / NEIGHBOURS).power(2))

    def _search(self, rows: NDArray[np.intp], among: NDArray[np.intp]) -> None:
        if not len(rows) or not len(among):
            return
        lifted = lift(self.points[among].reshape(2 * len(among), -1))
        for start in range(0, len(rows), BLOCK):
            block = rows[start : start + BLOCK]
            squares = squared_distances(self.points[block, 0], lifted)
            _keep_nearest(squares, block, among, self.ids, self.neighbours, self.distances)


@njit(nogil=True, cache=True)
def _keep_nearest(
    squares: NDArray[Any],
    rows: NDArray[Any],
    among: NDArray[Any],
    ids: NDArray[Any],
    neighbours: NDArray[Any],
    distances: NDArray[Any],
) -> None:
    """Insert the chips `among` into each row's sorted list. `squares` has two columns for each."""
    for i, row in enumerate(rows):
        found, best = neighbours[row], distances[row]
        for j, other in enumerate(among):
            square = min(squares[i, 2 * j], squares[i, 2 * j + 1])
            if square < best[-1] and other != row:
                place = NEIGHBOURS - 1
                while place and best[place - 1] > square:
                    best[place], found[place] = best[place - 1], found[place - 1]
                    place -= 1
                best[place], found[place] = square, ids[other]
