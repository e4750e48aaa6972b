"""How far a chip lies from everything learned, and how wrong a stored label looks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

KNOWN_SHARE = 0.97
PRIOR_RADIUS = 1.0


def fit_radius(neighbours: NDArray[Any], y: NDArray[Any]) -> float:
    """Return the distance to the nearest reference beyond which a chip is unknown."""
    own = neighbours[np.arange(len(y)), y, 1]
    own = own[np.isfinite(own)]
    return max(float(np.quantile(own, KNOWN_SHARE)), 0.05) if len(own) else PRIOR_RADIUS


def suspicion(
    neighbours: NDArray[Any], y: NDArray[Any], radius: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return scores from 0 to 1, and the nearest class other than y, which is −1 if not learned.

    A score above ½ means that another class's samples are nearer than those of the sample's own.
    """
    # A class is not judged by the neighbours it lacks: they count as just barely known.
    first = np.minimum(neighbours[:, :, :1], np.finfo(np.float32).max)
    filled = np.where(np.isfinite(neighbours), neighbours, np.maximum(first, radius))
    distances = filled.mean(axis=2, dtype=np.float64)
    rows = np.arange(len(y))
    alone = (y < 0) | np.isinf(neighbours[rows, y, 0])
    own = np.where(alone, radius, distances[rows, y])
    distances[rows[y >= 0], y[y >= 0]] = np.inf
    return (own + 1e-6) / (own + distances.min(axis=1) + 2e-6), distances.argmin(axis=1)
