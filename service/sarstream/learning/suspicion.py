"""How wrong a stored sample's label looks, by its neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.references import References

NEIGHBOURS = 3  # Of each class, so that one other wrong label nearby is no alibi.


def suspicion(
    references: References, points: NDArray[Any], ids: NDArray[Any], y: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return scores from 0 to 1, and the nearest class other than y, which is −1 if not learned.

    A score above ½ means that another class's samples are nearer than those of the sample's own.
    One that is alone in its class has nothing for or against it, and scores ½.
    """
    neighbours = references.neighbours(points, ids, NEIGHBOURS)
    found = np.isfinite(neighbours)
    distances = neighbours.sum(axis=2, where=found, dtype=float) / np.maximum(found.sum(axis=2), 1)
    distances = np.where(found[:, :, 0], distances + 1e-6, np.inf)
    rows, learned = np.arange(len(y)), y >= 0
    own = np.where(learned, distances[rows, y], np.inf)
    distances[rows[learned], y[learned]] = np.inf
    rival = distances.min(axis=1)
    odds = np.divide(rival, own, out=np.ones(len(y)), where=np.isfinite(own + rival))
    return 1 / (1 + odds), distances.argmin(axis=1)
