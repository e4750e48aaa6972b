"""Measure how far a chip lies from everything learned. Above 1, it is unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.references import References

# Chips taken one after another look almost the same, but a new chip will have no such neighbour.
# So this share of a held-out chip's class, the part nearest to it, is ignored.
CONSECUTIVE_SHARE = 0.005
# A sample this near, as a share of the distance to another class, is a duplicate.
DUPLICATE_DISTANCE = 1 / 3
PRIOR_RADIUS = 2.0  # For comparison, the training points have a total variance of 1.
MIN_RADIUS = 0.05
# A class's radius shrinks as its number of chips to the power of minus this, as the gaps close.
WIDTH_EXPONENT = 0.06


def class_widths(counts: NDArray[Any]) -> NDArray[np.float32]:
    """Return the factor on each class's radius, given how many chips each class has."""
    return np.asarray(counts**-WIDTH_EXPONENT, np.float32)


@dataclass(frozen=True)
class Novelty:
    """The distance to the nearest reference of the answer's class, divided by that class's radius.

    The distance is raised for a chip that no class scores well, by an amount that `doubt` sets.

    With only a few training chips, they lie as far from each other as from a blank or pure-speckle
    image, and no radius can tell the two apart. So a chip close to such an empty scene is unknown
    too, unless empty scenes were taught.
    """

    radius: float
    doubt: float
    empty_scenes: NDArray[np.float32]  # (e, d): their weighted feature vectors.
    empty_radii: NDArray[np.float32]  # (e,): a chip within this distance of one is unknown.
    # (K,): the factor on each class's radius. Format 1 has none, and also ignores the biases
    # and takes the nearest reference of any class.
    widths: NDArray[np.float32] | None

    def __call__(
        self,
        vectors: NDArray[np.float32],
        distances: NDArray[Any],
        y: NDArray[Any],
        scores: NDArray[Any],
        biases: NDArray[Any],
    ) -> NDArray[np.float64]:
        """Return the novelty of n chips.

        This takes their weighted features, their squared distances to the references (n, m), the
        references' classes (m,), the chips' scores (n, K) and the classes' biases (K,).
        """
        if self.widths is None:
            nearest = distances.min(axis=1)
        else:
            scores = scores + biases
            answers = scores.argmax(axis=1)
            nearest = _nearest_in_class(distances, y, answers) / self.widths[answers] ** 2
        settings = self.radius, self.doubt, self.empty_scenes, self.empty_radii
        return np.asarray(_novelty(vectors, nearest, scores, *settings))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the fields under the names that the model format gives them."""
        return {
            "radius": np.asarray(self.radius),
            "doubt": np.asarray(self.doubt),
            "voids": self.empty_scenes,
            "clearings": self.empty_radii,
            **({} if self.widths is None else {"widths": self.widths}),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        radius, doubt = float(arrays["radius"]), float(arrays["doubt"])
        return cls(radius, doubt, arrays["voids"], arrays["clearings"], arrays.get("widths"))


def fit_radius(
    references: References,
    points: NDArray[Any],
    ids: NDArray[Any],
    y: NDArray[Any],
    scores: NDArray[Any],
    widths: NDArray[Any],
    doubt: float,
    known_share: float,
) -> float:
    """Return the radius at which `known_share` of some held-out chips count as known.

    Each chip is measured as if it were new: without itself, its duplicates and the chips taken
    just before and after it. `scores` come from classifiers that have not seen the chips.
    """
    if not len(y):
        return PRIOR_RADIUS
    rows = np.arange(len(y))
    ignored = (CONSECUTIVE_SHARE * references.class_sizes()).astype(int)[y]
    nearest = references.neighbours(points, ids, 1)[:, :, 0]
    nearest[rows, y] = np.inf
    other = nearest.min(axis=1)
    duplicate = DUPLICATE_DISTANCE * other
    own = references.neighbours(points, ids, ignored.max() + 1, duplicate)[rows, y, ignored]
    distances = np.where(np.isfinite(own), np.minimum(own, other), duplicate)
    raised = distances * [_low_score_factor(row, doubt) for row in scores] / widths[y]
    radius = max(float(np.quantile(raised, known_share)), MIN_RADIUS)
    # The prior counts as one more chip, since a handful seldom shows how far a class reaches.
    return float(radius * (PRIOR_RADIUS / radius) ** (1 / (len(y) + 1)))


@njit(nogil=True, cache=True, fastmath=True)
def _nearest_in_class(distances: NDArray[Any], y: NDArray[Any], classes: NDArray[Any]) -> Any:
    # Nonnegative floats sort as their bits do, and a minimum of integers is vectorised.
    bits, nearest = distances.view(np.int32), np.empty(len(distances), np.int32)
    for i in range(len(distances)):
        least = far = np.int32(0x7F000000)
        for j in range(len(y)):
            least = min(least, bits[i, j] if y[j] == classes[i] else far)
        nearest[i] = least if least > 0 else 0
    return nearest.view(np.float32)


@njit(nogil=True, cache=True)
def _low_score_factor(scores: NDArray[Any], doubt: float) -> float:
    """Return 1 if the best score is 1 or more, and a larger factor the lower that score is."""
    return float(np.exp(doubt * (1 - min(scores.max(), 1.0))))


@njit(nogil=True, cache=True, fastmath=True)
def _novelty(
    vectors: NDArray[Any],
    nearest: NDArray[Any],
    scores: NDArray[Any],
    radius: float,
    doubt: float,
    empty_scenes: NDArray[Any],
    empty_radii: NDArray[Any],
) -> NDArray[np.float64]:
    if vectors.shape[1] != empty_scenes.shape[1] or len(empty_scenes) != len(empty_radii):
        raise ValueError("The features do not fit this model.")
    novelty = np.empty(len(vectors))
    for i in range(len(vectors)):
        novelty[i] = np.sqrt(max(nearest[i], 0.0)) * _low_score_factor(scores[i], doubt) / radius
        for e in range(len(empty_scenes)):
            square = np.float32(0)
            for k in range(empty_scenes.shape[1]):
                square += (vectors[i, k] - empty_scenes[e, k]) ** 2
            if np.sqrt(square) < empty_radii[e]:
                novelty[i] = max(novelty[i], 2 - np.sqrt(square) / empty_radii[e])
    return novelty
