"""The decision values of a one-against-one RBF SVM, from distances to its support vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray


@dataclass(frozen=True)
class KernelMachine:
    """K classes and m support vectors, which are ordered by class."""

    gamma: float
    alphas: NDArray[np.float32]  # (K, m): each support vector's weight against each rival class.
    intercepts: NDArray[np.float32]  # (K, K), antisymmetric.
    starts: NDArray[np.intp]  # (K + 1,): where each class's support vectors begin.

    def decisions(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K, K) values that are positive where the row's class beats the column's."""
        pulls = self._pulls(distances)
        return np.asarray(pulls - pulls.transpose(0, 2, 1) + self.intercepts)

    def scores(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K): each class's decision value against its strongest rival."""
        return np.asarray(_worst(self._pulls(distances), self.intercepts))

    def _pulls(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K, K): Σ α·k over the row's class's support vectors, against the column's."""
        if distances.shape[1] != self.alphas.shape[1]:
            raise ValueError("There must be one distance for each support vector.")
        kernel = np.multiply(distances, -self.gamma, dtype=np.float32)
        np.exp(kernel, out=kernel)
        classes, support = self.alphas.shape
        # The inner loop is fast only when it is long.
        if support > 2 * classes**2:
            return np.asarray(_along_support(kernel, self.alphas, self.starts))
        return np.asarray(_along_rivals(kernel, self._transposed, self.starts))

    @cached_property
    def _transposed(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.alphas.T)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        alphas, intercepts, starts = arrays["alphas"], arrays["intercepts"], arrays["starts"]
        # The compiled loops check no bounds.
        if intercepts.shape != (len(alphas),) * 2 or starts.shape != (len(alphas) + 1,):
            raise ValueError("The SVM's arrays do not fit together.")
        return cls(float(arrays["gamma"]), alphas, intercepts, starts)


@njit(nogil=True, cache=True, fastmath=True)
def _along_support(kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any]) -> Any:
    classes = len(alphas)
    pulls = np.zeros((len(kernel), classes, classes), np.float32)
    for own in range(classes):
        for rival in range(classes):
            weights = alphas[rival, starts[own] : starts[own + 1]]
            for i in range(len(kernel)):
                values = kernel[i, starts[own] : starts[own + 1]]
                total = np.float32(0)
                for s in range(len(weights)):
                    total += weights[s] * values[s]
                pulls[i, own, rival] = total
    return pulls


@njit(nogil=True, cache=True, fastmath=True)
def _along_rivals(kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any]) -> Any:
    classes = alphas.shape[1]
    pulls = np.zeros((len(kernel), classes, classes), np.float32)
    for own in range(classes):
        weights = alphas[starts[own] : starts[own + 1]]
        for i in range(len(kernel)):
            values, totals = kernel[i, starts[own] : starts[own + 1]], pulls[i, own]
            for s in range(len(weights)):
                value = values[s]
                for rival in range(classes):
                    totals[rival] += weights[s, rival] * value
    return pulls


@njit(nogil=True, cache=True)
def _worst(pulls: NDArray[Any], intercepts: NDArray[Any]) -> NDArray[np.float32]:
    scores = np.full(pulls.shape[:2], np.inf, np.float32)
    for i in range(len(pulls)):
        for own in range(len(intercepts)):
            least = scores[i, own]
            for rival in range(own):
                value = pulls[i, own, rival] - pulls[i, rival, own] + intercepts[own, rival]
                least, scores[i, rival] = min(least, value), min(scores[i, rival], -value)
            scores[i, own] = least
    return scores
