"""The decision values of a one-against-one RBF SVM, from distances to its support vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit

Matrix = NDArray[Any]


@dataclass(frozen=True)
class SvmPredictor:
    """K classes and m support vectors, which are ordered by class."""

    gamma: float
    alphas: NDArray[np.float32]  # (K, m): each support vector's weight against each of the classes.
    intercepts: NDArray[np.float32]  # (K, K), antisymmetric.
    starts: NDArray[np.intp]  # (K + 1,): where each class's support vectors begin.

    def decisions(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K, K) values that are positive where the row's class beats the column's."""
        sums = self._weighted_sums(distances)
        return np.asarray(sums - sums.transpose(0, 2, 1) + self.intercepts)

    def scores(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K): each class's decision value against its strongest competitor."""
        return np.asarray(_lowest_decisions(self._weighted_sums(distances), self.intercepts))

    def _weighted_sums(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K, K). Entry [i, a, b] is Σ α·k over class a's support in the pair (a, b)."""
        if distances.shape[1] < self.alphas.shape[1]:
            raise ValueError("There must be one distance for each support vector.")
        classes, support = self.alphas.shape
        # The inner loop is vectorised, so choose the order of loops that makes it the longest.
        if support > 2 * classes**2:
            return np.asarray(_sums_along_support(distances, self.gamma, self.alphas, self.starts))
        return np.asarray(_sums_along_classes(distances, self.gamma, self._transposed, self.starts))

    @cached_property
    def _transposed(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.alphas.T)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        alphas, intercepts, starts = arrays["alphas"], arrays["intercepts"], arrays["starts"]
        # The compiled loops do not check their indices, so check the shapes here.
        fits = intercepts.shape == (len(alphas),) * 2 and starts.shape == (len(alphas) + 1,)
        if not fits or (np.diff([0, *starts, alphas.shape[1]]) < 0).any():
            raise ValueError("The SVM's arrays do not fit together.")
        return cls(float(arrays["gamma"]), alphas, intercepts, starts)


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _kernel(distances: NDArray[Any], gamma: float, out: NDArray[Any]) -> None:
    """Write exp(−γ·distances), to within 10⁻⁵. Unlike numba's `exp`, this loop is vectorised.

    It is the 32nd power of the Taylor series of exp(−γ·distances / 32).
    """
    one, scale = np.float32(1), np.float32(-gamma / 32)
    for s in range(len(distances)):
        x = max(distances[s] * scale, -one)
        power = one + x * (
            one + x * (np.float32(1 / 2) + x * np.float32(1 / 6) * (one + x * np.float32(1 / 4)))
        )
        for _ in range(5):
            power *= power
        out[s] = power


@njit(nogil=True, cache=True, fastmath=True)
def _sums_along_support(distances: Matrix, gamma: float, alphas: Matrix, starts: Matrix) -> Any:
    classes = len(alphas)
    sums = np.zeros((len(distances), classes, classes), np.float32)
    values = np.empty(alphas.shape[1], np.float32)
    for own in range(classes):
        start, size = np.uintp(starts[own]), starts[own + 1] - starts[own]
        for i in range(len(distances)):
            _kernel(distances[i, starts[own] : starts[own + 1]], gamma, values)
            for other in range(classes):
                total = np.float32(0)
                for s in range(size if other != own else 0):
                    total += alphas[other, start + np.uintp(s)] * values[s]
                sums[i, own, other] = total
    return sums


@njit(nogil=True, cache=True, fastmath=True)
def _sums_along_classes(distances: Matrix, gamma: float, alphas: Matrix, starts: Matrix) -> Any:
    classes = alphas.shape[1]
    sums = np.zeros((len(distances), classes, classes), np.float32)
    values = np.empty(len(alphas), np.float32)
    for own in range(classes):
        weights = alphas[starts[own] : starts[own + 1]]
        for i in range(len(distances)):
            _kernel(distances[i, starts[own] : starts[own + 1]], gamma, values)
            totals = sums[i, own]
            for s in range(len(weights)):
                value = values[s]
                for other in range(classes):
                    totals[other] += weights[s, other] * value
    return sums


@njit(nogil=True, cache=True)
def _lowest_decisions(sums: NDArray[Any], intercepts: NDArray[Any]) -> NDArray[np.float32]:
    scores = np.full(sums.shape[:2], np.inf, np.float32)
    for i in range(len(sums)):
        for own in range(len(intercepts)):
            least = scores[i, own]
            for other in range(own):
                value = sums[i, own, other] - sums[i, other, own] + intercepts[own, other]
                least, scores[i, other] = min(least, value), min(scores[i, other], -value)
            scores[i, own] = least
    return scores
