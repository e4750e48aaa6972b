"""The decision values of a one-against-one RBF SVM, from distances to its support vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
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
        pulls = _pulls(self._kernel(distances), self.alphas, self.starts)
        return np.asarray(pulls - pulls.transpose(0, 2, 1) + self.intercepts)

    def scores(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K): each class's decision value against its strongest rival."""
        kernel = self._kernel(distances)
        return np.asarray(_worst(kernel, self.alphas, self.starts, self.intercepts))

    def _kernel(self, distances: NDArray[Any]) -> NDArray[np.float32]:
        if distances.shape[1] != self.alphas.shape[1]:
            raise ValueError("There must be one distance for each support vector.")
        kernel = np.multiply(distances, -self.gamma, dtype=np.float32)
        return np.asarray(np.exp(kernel, out=kernel))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        alphas, intercepts, starts = arrays["alphas"], arrays["intercepts"], arrays["starts"]
        # The compiled loops check no bounds.
        if intercepts.shape != (len(alphas),) * 2 or starts.shape != (len(alphas) + 1,):
            raise ValueError("The SVM's arrays do not fit together.")
        return cls(float(arrays["gamma"]), alphas, intercepts, starts)


@njit(nogil=True, cache=True, fastmath=True)
def _pulls(kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any]) -> NDArray[Any]:
    """Return (n, K, K): Σ α·k over the row's class's support vectors, against the column's."""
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


@njit(nogil=True, cache=True)
def _worst(
    kernel: NDArray[Any], alphas: NDArray[Any], starts: NDArray[Any], intercepts: NDArray[Any]
) -> NDArray[np.float32]:
    pulls = _pulls(kernel, alphas, starts)
    scores = np.full(pulls.shape[:2], np.inf, np.float32)
    for i, own, rival in np.ndindex(pulls.shape):
        if rival != own:
            value = pulls[i, own, rival] - pulls[i, rival, own] + intercepts[own, rival]
            scores[i, own] = min(scores[i, own], value)
    return scores
