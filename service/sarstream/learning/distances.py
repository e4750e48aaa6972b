"""Squared Euclidean distances and the RBF kernel, each as one float32 matrix product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit


def lift(Y: NDArray[Any]) -> NDArray[np.float32]:
    """Turn points Y (m, r) into the columns [−2y, 1, ‖y‖²] that `squared_distances` takes.

    The product of such a column with the row [x, ‖x‖², 1] is ‖x − y‖².
    """
    lifted = np.empty((Y.shape[1] + 2, len(Y)), np.float32)
    np.multiply(Y.T, -2, out=lifted[:-2])
    lifted[-2] = 1
    lifted[-1] = np.einsum("ij,ij->i", Y, Y)
    return lifted


def squared_distances(X: NDArray[Any], lifted: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return ‖x − y‖², (n, m). Rounding can leave an entry slightly below 0."""
    return np.asarray(extend(np.ascontiguousarray(X, np.float32)) @ lifted)


def rbf(X: NDArray[Any], lifted: NDArray[np.float32], gamma: float) -> NDArray[np.float32]:
    """Return exp(−γ‖x − y‖²), (n, m)."""
    kernel = squared_distances(X, lifted * np.float32(-gamma))
    return np.exp(kernel, out=kernel)


@njit(nogil=True, cache=True, fastmath=True)
def extend(X: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the rows [x, ‖x‖², 1]."""
    n, r = X.shape
    extended = np.ones((n, r + 2), np.float32)
    for i in range(n):
        square = np.float32(0)
        for k in range(r):
            extended[i, k] = X[i, k]
            square += X[i, k] * X[i, k]
        extended[i, r] = square
    return extended
