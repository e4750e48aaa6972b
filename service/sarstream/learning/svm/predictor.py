"""The decision values of a one-against-one RBF SVM, from distances to its support vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit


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
        if distances.shape[1] != self.alphas.shape[1]:
            raise ValueError("There must be one distance for each support vector.")
        kernel = np.multiply(distances, -self.gamma, dtype=np.float32)
        np.exp(kernel, out=kernel)
        classes, support = self.alphas.shape
        # The inner loop is vectorised, so choose the order of loops that makes it the longest.
        if support > 2 * classes**2:
            return np.asarray(_sums_along_support(kernel, self.alphas, self.starts))
        return np.asarray(_sums_along_classes(kernel, self._transposed, self.starts))

    @cached_property
    def _transposed(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.alphas.T)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        alphas, intercepts, starts = arrays["alphas"], arrays["intercepts"], arrays["starts"]
        # The compiled loops do not check their indices, so check the shapes here.
        if intercepts.shape != (len(alphas),) * 2 or starts.shape != (len(alphas) + 1,):
            raise ValueError("The SVM's arrays do not fit together.")
        return cls(float(arrays["gamma"]), alphas, intercepts, starts)


@njit(nogil=True, cache=True, fastmath=True)
def _sums_along_support(kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any]) -> Any:
    classes = len(alphas)
    sums = np.zeros((len(kernel), classes, classes), np.float32)
    for own in range(classes):
        for other in range(classes):
            weights = alphas[other, starts[own] : starts[own + 1]]
            for i in range(len(kernel)):
                values = kernel[i, starts[own] : starts[own + 1]]
                total = np.float32(0)
                for s in range(len(weights)):
                    total += weights[s] * values[s]
                sums[i, own, other] = total
    return sums


@njit(nogil=True, cache=True, fastmath=True)
def _sums_along_classes(kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any]) -> Any:
    classes = alphas.shape[1]
    sums = np.zeros((len(kernel), classes, classes), np.float32)
    for own in range(classes):
        weights = alphas[starts[own] : starts[own + 1]]
        for i in range(len(kernel)):
            values, totals = kernel[i, starts[own] : starts[own + 1]], sums[i, own]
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
