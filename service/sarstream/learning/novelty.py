"""How far a chip lies from everything learned, on a scale where the unknown begins at 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sarstream.learning.references import References

TWIN_SHARE = 0.005  # Of a class: a chip's neighbours in time, which a new chip will not have.
DUPLICATE = 1 / 3  # Of the distance to another class: anything nearer is the same chip again.
PRIOR_RADIUS = 2.0  # The training points have a total variance of 1.
LEAST_RADIUS = 0.05


@dataclass(frozen=True)
class Novelty:
    """The distance to the nearest reference, stretched by the classifier's doubt, over a radius.

    A few chips lie as far from each other as from an empty scene, so no radius can tell those
    apart. A chip is therefore also unknown within a clearing around each of some empty scenes.
    """

    radius: float
    doubt: float
    voids: NDArray[np.float32]  # (v, d): the features of empty scenes.
    clearings: NDArray[np.float32]  # (v,): radii around them, which hold no training chip.

    def __call__(
        self, vectors: NDArray[np.float32], distances: NDArray[Any], scores: NDArray[Any]
    ) -> NDArray[np.float64]:
        """Take features (n, d), squared distances to the references (n, m) and scores (n, K)."""
        settings = self.radius, self.doubt, self.voids, self.clearings
        return np.asarray(_novelty(vectors, distances.min(axis=1), scores, *settings))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        radius, doubt = float(arrays["radius"]), float(arrays["doubt"])
        return cls(radius, doubt, arrays["voids"], arrays["clearings"])


def fit_radius(
    references: References,
    points: NDArray[Any],
    ids: NDArray[Any],
    y: NDArray[Any],
    scores: NDArray[Any],
    doubt: float,
    share: float,
) -> float:
    """Return the radius that takes in a `share` of some chips, had they and their twins been new.

    `scores` are from classifiers that had not seen the chips.
    """
    if not len(y):
        return PRIOR_RADIUS
    rows = np.arange(len(y))
    twins = (TWIN_SHARE * references.class_sizes()).astype(int)[y]
    nearest = references.neighbours(points, ids, 1)[:, :, 0]
    nearest[rows, y] = np.inf
    rival = nearest.min(axis=1)
    own = references.neighbours(points, ids, twins.max() + 1, DUPLICATE * rival)[rows, y, twins]
    distances = np.where(np.isfinite(own), np.minimum(own, rival), DUPLICATE * rival)
    stretched = distances * [_stretch(row, doubt) for row in scores]
    radius = max(float(np.quantile(stretched, share)), LEAST_RADIUS)
    # The prior counts as one chip, since a handful seldom shows how far a class reaches.
    return float(radius * (PRIOR_RADIUS / radius) ** (1 / (len(y) + 1)))


@njit(nogil=True, cache=True)
def _stretch(scores: NDArray[Any], doubt: float) -> float:
    """Return 1 for a chip that some class holds beyond its margin, and more for any other."""
    return float(np.exp(doubt * (1 - min(scores.max(), 1.0))))


@njit(nogil=True, cache=True, fastmath=True)
def _novelty(
    vectors: NDArray[Any],
    nearest: NDArray[Any],
    scores: NDArray[Any],
    radius: float,
    doubt: float,
    voids: NDArray[Any],
    clearings: NDArray[Any],
) -> NDArray[np.float64]:
    if vectors.shape[1] != voids.shape[1] or len(voids) != len(clearings):
        raise ValueError("The features do not fit this model.")
    novelty = np.empty(len(vectors))
    for i in range(len(vectors)):
        novelty[i] = np.sqrt(max(nearest[i], 0.0)) * _stretch(scores[i], doubt) / radius
        for v in range(len(voids)):
            square = np.float32(0)
            for k in range(voids.shape[1]):
                square += (vectors[i, k] - voids[v, k]) ** 2
            if np.sqrt(square) < clearings[v]:
                novelty[i] = max(novelty[i], 2 - np.sqrt(square) / clearings[v])
    return novelty
