"""Score how wrong a stored sample's label looks, from the labels of its neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.references import References
from sarstream.learning.sampling import hashed, rank_in_class

NEIGHBOURS = 3  # From each class. With fewer, two wrong labels side by side would hide each other.
EXACT = 7500  # Of more points than this, only the most suspect are compared with every reference.
ROUGH = 400  # To find those, a point meets its own class's references and about this many others.


def suspicion(
    references: References, support: int, points: NDArray[Any], ids: NDArray[Any], y: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return a score from 0 to 1 for each point, and the nearest class other than its own.

    `y` holds the points' classes, with −1 for a class that the model lacks. A score above ½ means
    that another class is nearer than the sample's own. A sample that is alone in its class has no
    evidence for or against it, and scores ½. The first `support` references are support vectors.
    """
    if len(y) <= EXACT:
        return _compare(references, points, ids, y)
    # Wrong labels become support vectors, so those are the last to be drawn.
    order = hashed(references.ids) + (np.arange(len(references.y)) < support)
    few = rank_in_class(references.y, order) < max(ROUGH // (references.y.max() + 1), 10)
    scores, suggested = np.empty(len(y)), np.empty(len(y), np.intp)
    for k in np.unique(y):
        rows, some = y == k, references.select(few | (references.y == k))
        scores[rows], suggested[rows] = _compare(some, points[rows], ids[rows], y[rows])
    rows = np.argpartition(-scores, EXACT)[:EXACT]
    scores[rows], suggested[rows] = _compare(references, points[rows], ids[rows], y[rows])
    return scores, suggested


def _compare(
    references: References, points: NDArray[Any], ids: NDArray[Any], y: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    neighbours = references.neighbours(points, ids, NEIGHBOURS)
    found = np.isfinite(neighbours)
    distances = neighbours.sum(axis=2, where=found, dtype=float) / np.maximum(found.sum(axis=2), 1)
    distances = np.where(found[:, :, 0], distances + 1e-6, np.inf)
    rows, learned = np.arange(len(y)), y >= 0
    own = np.where(learned, distances[rows, y], np.inf)
    distances[rows[learned], y[learned]] = np.inf
    other = distances.min(axis=1)
    odds = np.divide(other, own, out=np.ones(len(y)), where=np.isfinite(own + other))
    return 1 / (1 + odds), distances.argmin(axis=1)
